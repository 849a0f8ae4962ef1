// Log-space arithmetic, as in nbcore/numerics.py. A vector has one element for each class.

export const sumValues = values => values.reduce((total, value) => total + value, 0)
export const addVectors = (first, second) => first.map((value, index) => value + second[index])
export const scaleVector = (vector, factor) => vector.map(value => value * factor)
export const clampValue = (value, min, max) => Math.min(Math.max(value, min), max)
export const computeLogRatio = (first, second) => (first === second ? 0 : first - second)
export const removeIndex = (values, index) => values.filter((_, otherIndex) => otherIndex !== index)

function exponentiateShiftedScores(scores) {
  const maxScore = Math.max(-Number.MAX_VALUE, ...scores)
  return [maxScore, scores.map(score => Math.exp(score - maxScore))]
}

export function computeLogNormalizer(scores) {
  const [maxScore, exponentials] = exponentiateShiftedScores(scores)
  return maxScore + Math.log(sumValues(exponentials))
}

// Returns zeros if every score is -Infinity.
export function computePosterior(scores) {
  const [, exponentials] = exponentiateShiftedScores(scores)
  const total = Math.max(sumValues(exponentials), 1)
  return exponentials.map(value => value / total)
}

// Returns the log odds of class `index` against all the others.
export function computeLogOdds(scores, index) {
  if (scores[index] === -Infinity) return -Infinity
  return computeLogRatio(scores[index], computeLogNormalizer(removeIndex(scores, index)))
}
