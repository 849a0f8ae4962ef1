// The verdict as a sentence, and the data of the highlighted message. Both take an explanation grouped by word.

import {
  formatClassProbability,
  formatExponential,
  formatQuantity,
  formatList,
  formatOdds,
  formatRoundedRatio,
  formatTermLabel,
  isolateText,
  quoteText,
  truncateName,
} from "./format.js"
import {
  addVectors,
  clampValue,
  computeLogNormalizer,
  computeLogOdds,
  computeLogRatio,
  removeIndex,
  sumValues,
} from "./numerics.js"

// Above these log odds a percentage has no more digits, so the odds are displayed too.
const NEAR_CERTAIN_LOG_ODDS = Math.log(9999)
const MAX_NAMED_REASONS = 2
// A reason is named only if its contribution is at least this fraction of the largest.
const MIN_REASON_FRACTION = 0.25
const MAX_DISPLAYED_CHARACTERS = 3000
const MAX_TOOLTIP_TERMS = 5
const MAX_CONTRIBUTION = 1e6

const isEvidence = ({ kind }) => kind !== "absent" && kind !== "correction"

// Returns the predicted class and the runner-up, each with its index, name and color.
export function getClassPair({ classes, contrastColors }, { rankedClasses: [first, second] }) {
  const colorIndex = contrastColors.rows[first].charCodeAt(second) - "0".charCodeAt(0)
  const colors = [classes[first].color, contrastColors.colors[colorIndex] ?? classes[second].color]
  return [first, second].map((index, rank) => ({ index, name: truncateName(classes[index].name), color: colors[rank] }))
}

function describeReasons(scorer, { terms, baseline, startsFromEmpty, step, rankedClasses: [predictedClass] }) {
  const otherPriors = removeIndex(scorer.logPrior, predictedClass)
  const priorNormalizer = computeLogNormalizer(otherPriors)
  const logWeights = otherPriors.map(logPrior => computeLogRatio(logPrior, priorNormalizer))
  const textWeight = terms.find(({ target }) => target === "words")?.value ?? 1
  const reasons = terms.filter(isEvidence).map(term => {
    const rest = computeLogNormalizer(addVectors(removeIndex(term.logLikelihood, predictedClass), logWeights))
    const logRatio = computeLogRatio(term.logLikelihood[predictedClass], rest)
    const weight = term.column ? scorer.getColumnWeight(term.column, step) : textWeight
    const isWeighted = Number.isFinite(logRatio) && !step.calibration?.scalesPrior
    return { term, size: isWeighted ? weight * logRatio : logRatio }
  })
  const otherBaselines = removeIndex(baseline, predictedClass)
  const meanBaseline = computeLogNormalizer(otherBaselines) - Math.log(otherBaselines.length)
  const headStart = computeLogRatio(baseline[predictedClass], meanBaseline)
  const support = sumValues(reasons.map(({ size }) => Math.max(size, 0)))
  // The Bernoulli baseline is a sum over the whole vocabulary, so it would outrank the message's words.
  const omitsBaseline = startsFromEmpty && support > 0
  if (!omitsBaseline) reasons.push({ size: headStart })
  reasons.sort((first, second) => computeLogRatio(second.size, first.size))
  const names = reasons
    .slice(0, MAX_NAMED_REASONS)
    .filter(({ size }) => size > 0 && size >= MIN_REASON_FRACTION * reasons[0].size)
    .map(({ term }) => {
      if (!term) return startsFromEmpty ? "its head start" : "the prior"
      return term.kind === "word" ? quoteText(term.word) : isolateText(truncateName(formatTermLabel(term)))
    })
  const suffix = omitsBaseline && headStart > support ? ", after a head start" : ""
  return names.length ? `mostly because of ${formatList(names)}${suffix}` : "though no evidence favours it"
}

export function summarizePrediction(scorer, explanation) {
  const { classes, hasPrior, rowNoun, threshold, thresholdText, positiveClass } = scorer.data
  const { terms, scores, topClasses, step } = explanation
  if (!topClasses.length) {
    if (step.alpha === 0) {
      return "No winner: every class is impossible, because each meets a zero count. Raise alpha above 0."
    }
    return "No winner: these values lie too far from every class to be compared."
  }
  const hasEvidence = terms.some(isEvidence)
  const noEvidenceText = `there are no known ${rowNoun === "message" ? "words" : "values"}`
  if (topClasses.length > 1) {
    const names = formatList(topClasses.map(index => isolateText(classes[index].name)))
    return `A tie between ${names}${hasEvidence ? "" : `: ${noEvidenceText}`}.`
  }
  const [predictedClass] = topClasses
  const logOdds = computeLogOdds(scores, predictedClass)
  let sentence = `${isolateText(classes[predictedClass].subject)}, ${formatClassProbability(scores, predictedClass)}`
  if (logOdds > NEAR_CERTAIN_LOG_ODDS && logOdds < Infinity)
    sentence += ` (odds of ${formatOdds(logOdds, formatRoundedRatio)})`
  if (!hasPrior && !step.calibration) sentence += " of the score"
  if (threshold) sentence += `, with ${isolateText(classes[positiveClass].name)} called from ${thresholdText} up`
  if (hasEvidence) return `${sentence}, ${describeReasons(scorer, explanation)}.`
  const source = scorer.textLikelihood?.scoresAbsentTerms ? "as for an empty message" : "from the prior alone"
  return `${sentence}, ${source}: ${noEvidenceText}.`
}

function describeTerm({ word, likelihood, termId, times, logLikelihood }, classPair) {
  const counts = likelihood.getCounts(termId)
  const countsText = classPair.map(({ index, name }) => `${formatQuantity(counts[index])} in ${isolateText(name)}`)
  const logRatio = computeLogRatio(...classPair.map(({ index }) => logLikelihood[index])) / times
  const favoredName = isolateText(classPair[logRatio < 0 ? 1 : 0].name)
  return `${quoteText(word)}: ${countsText.join(", ")}; ${formatExponential(Math.abs(logRatio), 2)}× toward ${favoredName}`
}

function describeWord(word, term, classPair) {
  if (!term)
    return { state: "unknown", contribution: 0, tip: `${quoteText(word)} is skipped: the model does not know it.` }
  const lines = term.sources.slice(0, MAX_TOOLTIP_TERMS).map(source => describeTerm(source, classPair))
  if (term.sources.length > lines.length) lines.push(`and ${term.sources.length - lines.length} more terms`)
  const logRatio = computeLogRatio(...classPair.map(({ index }) => term.logLikelihood[index]))
  const contribution = clampValue(logRatio, -MAX_CONTRIBUTION, MAX_CONTRIBUTION) / term.occurrenceCount
  return { state: "known", contribution, tip: lines.join("\n") }
}

// Returns the data of components/message.js.
export function buildMessageData({ data }, explanation) {
  const { text, spans, terms } = explanation
  const classPair = getClassPair(data, explanation)
  const termsByWord = new Map(terms.map(term => [term.word, term]))
  const sliceText = (start, end) => text.characters.slice(start, end).join("")
  const segments = []
  let offset = 0
  for (const { term: word, start, end } of spans) {
    if (end > MAX_DISPLAYED_CHARACTERS) break
    const description = describeWord(word, termsByWord.get(word), classPair)
    segments.push(sliceText(offset, start), { word, text: sliceText(start, end), ...description })
    offset = end
  }
  segments.push(sliceText(offset, MAX_DISPLAYED_CHARACTERS))
  const omittedCount = text.characters.length - MAX_DISPLAYED_CHARACTERS
  if (omittedCount > 0) segments.push(` … (${formatQuantity(omittedCount)} more characters, all of them counted)`)
  return { segments, classes: classPair, clickable: true, hint: "Click a word to look it up.", size: 1.25 }
}
