// Regroups an explanation's terms under the typed words, as nbcore/inspection/word_attribution.py does.

import { addVectors, scaleVector, sumValues } from "./numerics.js"

// Merges the single characters of a script without spaces, except across a locally rarest character pair.
function mergeCharacterSpans({ tokenizer, textLikelihood }, { characters, wordSpans, bigrams }) {
  const { leadingVowels, trailingVowels } = tokenizer.tables
  const counts = bigrams.map(({ term, start, end }) => {
    if (leadingVowels.includes(characters[start]) || trailingVowels.includes(characters[end - 1])) return Infinity
    return textLikelihood.termIds.has(term) ? sumValues(textLikelihood.getCounts(textLikelihood.termIds.get(term))) : 0
  })
  const overlapsNext = index => bigrams[index + 1]?.start < bigrams[index]?.end
  const isSplit = index =>
    overlapsNext(index - 1) &&
    overlapsNext(index) &&
    counts[index] < counts[index - 1] &&
    counts[index] <= counts[index + 1]
  const joinedStarts = new Set(bigrams.filter((_, index) => !isSplit(index)).map(bigram => bigram.start))
  const spans = []
  wordSpans.forEach(({ start, end }, index) => {
    if (joinedStarts.has(wordSpans[index - 1]?.start)) spans.at(-1).end = end
    else spans.push({ start, end })
  })
  return spans
}

function findWordSpans(scorer, text) {
  if (scorer.tokenizer.tables.countColumns) return text.wordSpans
  return scorer.tokenizer.extractTokens(text.characters, mergeCharacterSpans(scorer, text))
}

// Returns the `words` of the message by case-folded text. Each maps its terms to how many token ends lie in it.
function countTokenEnds(spans, { characters, tokens }) {
  const words = new Map(spans.map(({ term }) => [term, { occurrenceCount: 0, endCounts: new Map() }]))
  const wordByOffset = new Array(characters.length)
  spans.forEach(({ term, start }, index) => {
    words.get(term).occurrenceCount++
    wordByOffset.fill(words.get(term), index ? start : 0, spans[index + 1]?.start)
  })
  for (const { term, start, end } of spans.length ? tokens : []) {
    for (const { endCounts } of [wordByOffset[start], wordByOffset[end - 1]]) {
      endCounts.set(term, (endCounts.get(term) ?? 0) + 1)
    }
  }
  return words
}

// Returns `explanation` with one "word" term for each distinct scored word, and with the `spans` of all its words.
// In the Bernoulli model the `baseline` becomes the score of an empty message, if that is finite.
export function groupTermsByWord(scorer, explanation) {
  const { text, terms, step } = explanation
  if (!text) return explanation
  const likelihood = scorer.textLikelihood
  const emptyLogLikelihood = likelihood.scoresAbsentTerms && likelihood.computeAbsentLogLikelihood([], step.alpha)
  const startsFromEmpty = Boolean(emptyLogLikelihood) && emptyLogLikelihood.every(Number.isFinite)
  const textTerms = new Map()
  for (const term of terms.filter(({ kind }) => kind === "word")) {
    const absentWeights = startsFromEmpty ? likelihood.computeAbsentLogWeights(term.termId, step.alpha) : scorer.zeros
    const logLikelihood = addVectors(term.logLikelihood, scaleVector(absentWeights, -1))
    textTerms.set(term.word, { ...term, logLikelihood, endCount: 0 })
  }
  for (const { term } of text.tokens) if (textTerms.has(term)) textTerms.get(term).endCount += 2

  const spans = findWordSpans(scorer, text)
  const wordTerms = []
  for (const [word, { occurrenceCount, endCounts }] of countTokenEnds(spans, text)) {
    const sources = [...endCounts.keys()].flatMap(term => textTerms.get(term) ?? [])
    if (!sources.length) continue
    const shares = sources.map(term => scaleVector(term.logLikelihood, endCounts.get(term.word) / term.endCount))
    const times = scorer.data.text.isBinary ? 1 : occurrenceCount
    wordTerms.push({ kind: "word", word, times, occurrenceCount, sources, logLikelihood: shares.reduce(addVectors) })
  }
  const otherTerms = terms.filter(({ kind }) => kind !== "word" && !(kind === "absent" && startsFromEmpty))
  const baseline = startsFromEmpty ? addVectors(explanation.baseline, emptyLogLikelihood) : explanation.baseline
  return { ...explanation, terms: wordTerms.concat(otherTerms), baseline, startsFromEmpty, spans }
}
