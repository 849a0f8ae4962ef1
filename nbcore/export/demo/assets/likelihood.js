// The multinomial, complement and Bernoulli likelihoods, as in nbcore/model/discrete.py.

import { sumValues } from "./numerics.js"

export class DiscreteLikelihood {
  #countFrequencies

  constructor(table) {
    Object.assign(this, table)
    this.termIds = new Map(table.terms.map((term, termId) => [term, termId]))
  }

  getCounts(termId) {
    const counts = this.denominators.map(() => 0)
    const cells = this.counts[termId]
    for (let index = 0; index < cells.length; index += 2) counts[cells[index]] = cells[index + 1]
    return counts
  }

  getNumerators(termId) {
    const counts = this.getCounts(termId)
    if (!this.isComplement) return counts
    const total = sumValues(counts)
    return counts.map(count => total - count)
  }

  // Returns (count + alpha) / (denominator + alpha × outcome count). 0 / 0 takes its limit.
  computeProbability(count, classIndex, alpha) {
    const denominator = this.denominators[classIndex]
    if (denominator === 0 && alpha === 0) return 1 / this.outcomeCount
    return (count + alpha) / (denominator + alpha * this.outcomeCount)
  }

  // Returns the log score of one occurrence of the term.
  computeLogWeights(termId, alpha) {
    const logs = this.getNumerators(termId).map((count, index) =>
      Math.log(this.computeProbability(count, index, alpha)),
    )
    if (!this.isComplement) return logs
    // At alpha 0, a term that no other class has rules those classes out.
    const isExclusive = logs.includes(-Infinity)
    return logs.map(value => (isExclusive ? (value === -Infinity ? 0 : -Infinity) : -value))
  }

  computeAbsentLogWeights(termId, alpha) {
    return this.getCounts(termId).map((count, index) => this.#computeAbsentLogWeight(count, index, alpha))
  }

  // Returns the log score of the absence of every term but `presentIds`.
  computeAbsentLogLikelihood(presentIds, alpha) {
    const presentCounts = presentIds.map(termId => this.getCounts(termId))
    return this.#getCountFrequencies().map((frequencies, classIndex) => {
      const absentFrequencies = new Map(frequencies)
      for (const { [classIndex]: count } of presentCounts)
        absentFrequencies.set(count, absentFrequencies.get(count) - 1)
      let total = 0
      for (const [count, frequency] of absentFrequencies) {
        if (frequency) total += frequency * this.#computeAbsentLogWeight(count, classIndex, alpha)
      }
      return total
    })
  }

  #computeAbsentLogWeight(count, classIndex, alpha) {
    return Math.log(this.computeProbability(this.denominators[classIndex] - count, classIndex, alpha))
  }

  // Returns, for each class, the number of terms that have each count. There are far fewer counts than terms.
  #getCountFrequencies() {
    if (this.#countFrequencies) return this.#countFrequencies
    const frequencies = this.denominators.map(() => new Map([[0, this.terms.length]]))
    for (const cells of this.counts) {
      for (let index = 0; index < cells.length; index += 2) {
        const [classFrequencies, count] = [frequencies[cells[index]], cells[index + 1]]
        classFrequencies.set(count, (classFrequencies.get(count) ?? 0) + 1).set(0, classFrequencies.get(0) - 1)
      }
    }
    return (this.#countFrequencies = frequencies)
  }
}
