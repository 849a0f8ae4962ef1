// The calculation as a list of steps, for the waterfall and for components/stepper.js.

import {
  formatClassProbability,
  formatCount,
  formatExponential,
  formatNumber,
  formatSmoothedFraction,
  formatTermLabel,
  quoteText,
  truncateName,
} from "./format.js"
import { addVectors, computeLogNormalizer, computePosterior } from "./numerics.js"
import { transformValue } from "./scorer.js"
import { getClassPair } from "./verdict.js"

const MAX_STEPPER_TERMS = 60
// With more classes than this, the stepper shows only those that the prediction is compared on.
const MAX_STEPPER_CLASSES = 3
// Replaces -Infinity, so that the range over two impossible classes is 0 and not NaN.
const MIN_LOG_LIKELIHOOD = -1e300
const NOTES = {
  remainder: "All the weaker evidence, multiplied together.",
  absent: "Bernoulli also multiplies in, for every vocabulary word that is missing here, the chance of lacking it.",
  number: "The height of each class's bell at this value. That is a density, not a probability, so it may exceed 1.",
  category: "(Rows of the class with this value + alpha) ÷ (rows of the class with any value + alpha × values).",
  words: "Words overlap in what they say, so each gets this weight in a message of this length.",
  columns: "Columns overlap in what they say, so each gets a weight of its own. This is their average.",
  prior: "The prior gets the same weight as the words, so the verdict stays and only the percentage changes.",
  classes: "A fixed amount for each class, fitted on the training rows, removes the lean that is left.",
}
const CORRECTION_FORMULAS = {
  words: "(the words' factors)^(their weight − 1)",
  columns: "each column's factor^(its weight − 1)",
  prior: "prior^(the words' weight − 1)",
  classes: "exp(offset)",
}

// Returns the baseline and then each term, with its `label` and the running `logScores`.
// Only the `maxTerms` terms that differ most among `classIndices` get a step; the others share one.
export function computeScoreSteps({ terms, baseline }, classIndices, maxTerms) {
  let evidence = terms.filter(({ kind }) => kind !== "correction")
  if (evidence.length > maxTerms + 1) {
    const rangedTerms = evidence.map(term => {
      const values = classIndices.map(index => Math.max(term.logLikelihood[index], MIN_LOG_LIKELIHOOD))
      return { term, range: Math.max(...values) - Math.min(...values) }
    })
    rangedTerms.sort((first, second) => second.range - first.range)
    const weakTerms = new Set(rangedTerms.slice(maxTerms).map(({ term }) => term))
    const label = formatCount(weakTerms.size, evidence.some(({ column }) => column) ? "other term" : "other word")
    const logLikelihood = Array.from(weakTerms, term => term.logLikelihood).reduce(addVectors)
    evidence = [...evidence.filter(term => !weakTerms.has(term)), { kind: "remainder", label, logLikelihood }]
  }
  const steps = [{ kind: "prior", logLikelihood: baseline, logScores: baseline }]
  for (const term of evidence.concat(terms.filter(({ kind }) => kind === "correction"))) {
    const logScores = addVectors(steps.at(-1).logScores, term.logLikelihood)
    steps.push({ ...term, label: term.label ?? formatTermLabel(term), logScores })
  }
  return steps
}

function describeDiscreteFactor(data, term, classIndex, alphaStep) {
  const { kind, likelihood, termId, times, logLikelihood } = term
  const termCount = likelihood.getNumerators(termId)[classIndex]
  let count = `in ${formatCount(termCount, kind === "word" ? "message" : "row")}`
  if (kind === "word" && !data.text.isBinary) count = `seen ${formatCount(termCount, "time")}`
  if (likelihood.isComplement) count += " in other classes"
  if (likelihood.isComplement && logLikelihood.includes(-Infinity)) {
    return { count, numerator: logLikelihood[classIndex] ? "seen only in another class" : "seen in this class alone" }
  }
  const [numerator, denominator] = formatSmoothedFraction(likelihood, termCount, classIndex, alphaStep)
  return { count, numerator, denominator, power: times }
}

function describeGaussianFactor({ column, value }, classIndex) {
  const gaussian = [transformValue(column, value), column.means[classIndex], Math.sqrt(column.variances[classIndex])]
  const [valueText, meanText, stdText] = gaussian.map(operand => formatNumber(operand, 6))
  return {
    gaussian,
    count: `mean ${formatNumber(gaussian[1])}, spread ${formatNumber(gaussian[2])}`,
    numerator: `exp(−(${valueText} − ${meanText})² / (2 × ${stdText}²))`,
    denominator: `${stdText} × √(2π)`,
  }
}

function describeFactor(data, step, classIndex, alphaStep) {
  if (step.likelihood) return describeDiscreteFactor(data, step, classIndex, alphaStep)
  if (step.kind === "number") return describeGaussianFactor(step, classIndex)
  if (step.kind === "absent") return { numerator: `product of (1 − P) over ${step.label}` }
  if (step.kind !== "prior") return { numerator: CORRECTION_FORMULAS[step.target] ?? "" }
  const { rowCount, priorFraction } = data.classes[classIndex]
  const [numerator, denominator] = priorFraction
  return { count: formatCount(rowCount, `training ${data.rowNoun}`), numerator, denominator }
}

function describeStep(data, step) {
  if (step.kind === "word") return { title: step.label, note: `${quoteText(step.word)}: ${data.text.formula}` }
  if (step.kind !== "prior") {
    const scaleNote = step.column?.logUnit ? " The bells are on the log scale." : ""
    return { title: step.label, note: NOTES[step.target ?? step.kind] + scaleNote }
  }
  return data.hasPrior
    ? { title: "The prior", note: "Before looking at any evidence, each class starts from its prior." }
    : { title: "A level start", note: "The complement model starts every class with the same score." }
}

function selectStepperClasses(data, explanation) {
  const describeClass = index => ({
    index,
    name: truncateName(data.classes[index].name),
    color: data.classes[index].color,
  })
  if (data.classes.length <= MAX_STEPPER_CLASSES) return data.classes.map((_, index) => describeClass(index))
  const classPair = getClassPair(data, explanation)
  const lacksPositiveClass = data.threshold && classPair.every(({ index }) => index !== data.positiveClass)
  return lacksPositiveClass ? [...classPair, describeClass(data.positiveClass)] : classPair
}

// Returns the data of components/stepper.js.
export function buildStepperData(scorer, explanation) {
  const { data } = scorer
  const classes = selectStepperClasses(data, explanation)
  const classIndices = classes.map(({ index }) => index)
  const steps = computeScoreSteps(explanation, classIndices, MAX_STEPPER_TERMS).map(step => {
    const posterior = computePosterior(step.logScores)
    const meetsThreshold = data.threshold && scorer.findTopClasses(step.logScores).includes(data.positiveClass)
    const lines = classIndices.map(index => ({
      count: "",
      ...describeFactor(data, step, index, explanation.step),
      result: formatExponential(step.logLikelihood[index]),
      product: formatExponential(step.logScores[index]),
      posterior: posterior[index],
      posterior_text: formatClassProbability(step.logScores, index),
      threshold: index === data.positiveClass ? data.threshold : null,
      threshold_text: `${meetsThreshold ? "reaches" : "under"} the ${data.thresholdText} threshold`,
    }))
    return { ...describeStep(data, step), lines, isEvidence: Boolean(step.likelihood ?? step.column) }
  })
  if (explanation.topClasses.length) {
    const denominator = formatExponential(computeLogNormalizer(explanation.scores))
    const count = "joint score ÷ normaliser"
    steps.push({
      title: data.hasPrior ? "The posterior" : "Each class's share of the score",
      note: "The joint scores are tiny. Divided by their sum over all classes, the normaliser, they add up to 100%.",
      lines: steps.at(-1).lines.map(line => {
        const result = line.posterior_text
        return { ...line, count, numerator: line.product, denominator, result, power: 1, gaussian: null }
      }),
    })
  }
  return { steps, classes, size: 1 }
}
