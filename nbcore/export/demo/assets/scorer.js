// Explains one example, as nbcore/inspection/explanation.py does. `data` comes from payload.py.
// A term has a `kind` and a `logLikelihood` vector. The log prior and the terms add up to the scores.

import { DiscreteLikelihood } from "./likelihood.js"
import { addVectors, clampValue, computeLogOdds, computePosterior, scaleVector, sumValues } from "./numerics.js"
import { Tokenizer } from "./tokenizer.js"

const CONFIDENCE_DECIMALS = 9

const zeroInfinite = value => (Number.isFinite(value) ? value : 0)

// Applies the log transform of a numeric `column`, if it has one.
export function transformValue({ logUnit }, value) {
  return logUnit ? Math.sign(value) * Math.log1p(Math.abs(value) / logUnit) : value
}

export function inverseTransformValue({ logUnit }, value) {
  return logUnit ? Math.sign(value) * Math.expm1(Math.abs(value)) * logUnit : value
}

export class Scorer {
  constructor(data) {
    this.data = data
    this.logPrior = data.classes.map(({ prior }) => Math.log(prior))
    this.zeros = data.classes.map(() => 0)
    this.tokenizer = data.text && new Tokenizer(data.text.tokenizer)
    this.textLikelihood = data.text && new DiscreteLikelihood(data.text.likelihood)
    this.columns = data.columns.map(column => {
      return { ...column, likelihood: column.likelihood && new DiscreteLikelihood(column.likelihood) }
    })
  }

  // `values` maps column keys to numbers or categories. `step` is an item of `data.steps`.
  explainExample({ message, values }, step) {
    const text = this.tokenizer?.tokenizeMessage(message)
    const textTerms = text ? this.#explainTokens(text.tokens, step.alpha) : []
    const columnTerms = this.columns.flatMap(column => this.explainColumn(column, values.get(column.key), step) ?? [])
    const corrections = step.calibration ? this.#explainCalibration(textTerms, columnTerms, step) : []
    const terms = textTerms.concat(columnTerms, corrections)
    const scores = addVectors(this.logPrior, this.#sumVectors(terms.map(term => term.logLikelihood)))
    const topClasses = this.findTopClasses(scores)
    const otherClasses = [...scores.keys()].filter(index => !topClasses.includes(index))
    otherClasses.sort((first, second) => (scores[first] === scores[second] ? 0 : scores[second] - scores[first]))
    return {
      step,
      text,
      terms,
      scores,
      topClasses,
      baseline: this.logPrior,
      posterior: computePosterior(scores),
      rankedClasses: topClasses.concat(otherClasses),
      needsReview: Boolean(step.review) && this.#needsReview(scores, topClasses[0], step.review),
    }
  }

  // Returns the classes that tie for the top after any threshold; none if every class is impossible.
  findTopClasses(scores) {
    const { threshold, positiveClass, constants } = this.data
    if (threshold) {
      const meetsThreshold = computePosterior(scores)[positiveClass] >= threshold * constants.thresholdTolerance
      scores = scores.map((score, index) => (meetsThreshold === (index === positiveClass) ? score : -Infinity))
    }
    const maxScore = Math.max(...scores)
    const tolerance = constants.tieAbsoluteTolerance + constants.tieRelativeTolerance * Math.abs(maxScore)
    return [...scores.keys()].filter(index => scores[index] > maxScore - tolerance)
  }

  // Returns the term of one column, or null if `value` is missing or unseen.
  explainColumn(column, value, { alpha }) {
    if (column.kind === "number" && !Number.isFinite(value)) return null
    if (column.binEdges) value = column.binLabels[column.binEdges.filter(edge => edge < value).length]
    const { likelihood } = column
    if (likelihood) {
      const termId = likelihood.termIds.get((value ||= column.missingCategory))
      if (termId === undefined) return null
      const logLikelihood = likelihood.computeLogWeights(termId, alpha)
      return { kind: "category", column, value, likelihood, termId, times: 1, logLikelihood }
    }
    const logLikelihood = column.variances.map((variance, index) => {
      const deviation = transformValue(column, value) - column.means[index]
      return deviation * deviation * (-0.5 / variance) - 0.5 * Math.log(2 * Math.PI * variance)
    })
    return { kind: "number", column, value, logLikelihood }
  }

  getColumnWeight(column, { calibration }) {
    if (!calibration) return 1
    calibration.weightByColumn ??= new Map(calibration.columnWeights)
    return calibration.weightByColumn.get(column.key) ?? 1
  }

  // Returns what calibration adds to the log likelihood of a column's term.
  computeColumnCorrection({ column, logLikelihood }, step) {
    if (!step.calibration) return this.zeros
    const floor = Math.max(...logLikelihood) - this.data.constants.maxColumnLogRatio
    const weight = this.getColumnWeight(column, step)
    return logLikelihood.map(value => (Number.isFinite(value) ? weight * Math.max(value, floor) - value : 0))
  }

  #sumVectors(vectors) {
    return vectors.reduce(addVectors, this.zeros)
  }

  #explainTokens(tokens, alpha) {
    const likelihood = this.textLikelihood
    const occurrenceCounts = new Map()
    for (const { term } of tokens) {
      if (likelihood.termIds.has(term)) occurrenceCounts.set(term, (occurrenceCounts.get(term) ?? 0) + 1)
    }
    const terms = Array.from(occurrenceCounts, ([word, count]) => {
      const [termId, times] = [likelihood.termIds.get(word), this.data.text.isBinary ? 1 : count]
      const logLikelihood = scaleVector(likelihood.computeLogWeights(termId, alpha), times)
      return { kind: "word", word, likelihood, termId, times, logLikelihood }
    })
    if (!likelihood.scoresAbsentTerms) return terms
    const presentIds = terms.map(term => term.termId)
    const logLikelihood = likelihood.computeAbsentLogLikelihood(presentIds, alpha)
    return [...terms, { kind: "absent", value: likelihood.terms.length - terms.length, logLikelihood }]
  }

  #explainCalibration(textTerms, columnTerms, step) {
    const { textScale, lengthExponent, scalesPrior, classOffsets } = step.calibration
    const tokenCount = sumValues(textTerms.map(term => term.times ?? 0))
    const textWeight = textScale * Math.max(tokenCount, 1) ** lengthExponent
    const computeExcess = vector => scaleVector(vector.map(zeroInfinite), textWeight - 1)
    const corrections = []
    if (textTerms.length) {
      const logLikelihood = computeExcess(this.#sumVectors(textTerms.map(term => term.logLikelihood)))
      corrections.push({ kind: "correction", target: "words", value: textWeight, logLikelihood })
    }
    if (columnTerms.length) {
      const value = sumValues(columnTerms.map(({ column }) => this.getColumnWeight(column, step))) / columnTerms.length
      const logLikelihood = this.#sumVectors(columnTerms.map(term => this.computeColumnCorrection(term, step)))
      corrections.push({ kind: "correction", target: "columns", value, logLikelihood })
    }
    const logLikelihood = scalesPrior ? addVectors(classOffsets, computeExcess(this.logPrior)) : classOffsets
    return [...corrections, { kind: "correction", target: scalesPrior ? "prior" : "classes", logLikelihood }]
  }

  #needsReview(scores, predictedClass, { minLogOdds }) {
    if (minLogOdds === null || predictedClass === undefined) return true
    const { maxConfidence } = this.data.constants
    const confidence = clampValue(computeLogOdds(scores, predictedClass), -maxConfidence, maxConfidence)
    return Number(confidence.toFixed(CONFIDENCE_DECIMALS)) < minLogOdds
  }
}
