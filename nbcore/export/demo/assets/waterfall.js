// The waterfall from the prior to the posterior, for an explanation grouped by word.

import { createElement } from "./dom.js"
import {
  formatClassProbability,
  formatRoundedRatio,
  formatLogOddsAsPercent,
  formatNumber,
  formatOdds,
  isolateText,
} from "./format.js"
import { clampValue, computeLogOdds, computeLogRatio } from "./numerics.js"
import { computeScoreSteps } from "./steps.js"
import { getClassPair } from "./verdict.js"

const MAX_BARS = 8
const MIN_TICK_SPACING_PX = 105
const SMALL_TICK_ODDS = [3, 9, 99]
// Fractions of the range of the bars: the room for their labels, and the least width of a side of the boundary.
const MARGIN_FRACTION = 0.06
const MIN_SIDE_FRACTION = 0.35
// From these log odds up, a ratio has no name, so the labels are points, each of which doubles the odds.
const MAX_NAMED_LOG_RATIO = Math.log(9.995e11)

// Returns the log odds after each step, and the boundary above which they favor the first class of `classPair`.
// A threshold compares the positive class with all the others together.
function computeOddsPath({ threshold, positiveClass, classes }, steps, classPair) {
  const [first, second] = classPair.map(({ index }) => index)
  const hasThreshold = Boolean(threshold) && (first === positiveClass || second === positiveClass)
  const sign = first === positiveClass ? 1 : -1
  const isOneVsRest = hasThreshold && classes.length > 2
  const compare = vector => computeLogRatio(vector[first], vector[second])
  const logOdds = steps.map(({ logScores }) =>
    isOneVsRest ? sign * computeLogOdds(logScores, positiveClass) : compare(logScores),
  )
  const contributions = steps.map((step, index) =>
    isOneVsRest ? computeLogRatio(logOdds[index], logOdds[index - 1] ?? 0) : compare(step.logLikelihood),
  )
  const boundary = hasThreshold ? sign * Math.log(threshold / (1 - threshold)) : 0
  return { logOdds, contributions, boundary, hasThreshold, isOneVsRest }
}

// Returns the ends of the axis, and `getPercent`, which places log odds on it. Infinite values go near an end.
function createAxis({ logOdds, boundary }) {
  const finiteValues = [...logOdds.filter(Number.isFinite), boundary - 0.5, boundary + 0.5]
  const [minValue, maxValue] = [Math.min(...finiteValues), Math.max(...finiteValues)]
  const margin = MARGIN_FRACTION * (maxValue - minValue)
  const clampLogOdds = value => clampValue(value, minValue - 4 * margin, maxValue + 4 * margin)
  const ends = [...logOdds.map(clampLogOdds), boundary]
  const [barLow, barHigh] = [Math.min(...ends) - margin, Math.max(...ends) + margin]
  const minSideWidth = MIN_SIDE_FRACTION * (barHigh - barLow)
  const [low, high] = [Math.min(barLow, boundary - minSideWidth), Math.max(barHigh, boundary + minSideWidth)]
  const getPercent = value => (100 * (value - low)) / (high - low)
  return { low, high, getPercent, getBarPercent: value => getPercent(clampLogOdds(value)) }
}

// Returns round log odds that lie at least `minSpacing` apart.
function listTicks({ low, high }, minSpacing, usesPoints) {
  const smallStep = SMALL_TICK_ODDS.map(Math.log).find(step => step >= minSpacing)
  if (smallStep && Math.max(high, -low) < 2 * smallStep) {
    return [-smallStep, 0, smallStep].filter(tick => tick >= low && tick <= high)
  }
  const unit = usesPoints ? Math.LN2 : Math.LN10
  const minUnits = minSpacing / unit
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(minUnits, 1)))
  const step = unit * magnitude * [1, 2, 3, 5, 10].find(mantissa => mantissa * magnitude >= minUnits)
  const firstIndex = Math.ceil(low / step)
  return Array.from({ length: Math.floor(high / step) - firstIndex + 1 }, (_, index) => (firstIndex + index) * step)
}

function formatPoints(logOdds) {
  const points = Number((logOdds / Math.LN2).toFixed(1))
  return `${points > 0 ? "+" : ""}${formatNumber(points, 2)}`
}

function formatTotal(logOdds, usesPoints) {
  return usesPoints && Number.isFinite(logOdds) ? formatPoints(logOdds) : formatOdds(logOdds, formatRoundedRatio)
}

function formatFactor(logFactor, usesPoints) {
  if (!Number.isFinite(logFactor)) return logFactor > 0 ? "× ∞" : "× 0"
  if (usesPoints) return formatPoints(logFactor)
  return `${logFactor >= 0 ? "×" : "÷"} ${formatRoundedRatio(Math.abs(logFactor), Math.abs(logFactor) > 0.1 ? 2 : 3)}`
}

function createBarRow({ className, label, start, end, color, factor, probability }) {
  const [left, right] = [Math.min(start, end), Math.max(start, end)]
  const bar = createElement("i", { style: `left:${left}%;width:${right - left}%;background:${color}` })
  // The factor stands on the side that has more room, or inside a bar that has more.
  const position = left > 100 - right ? `right:${100 - left}%` : `left:${right}%`
  const isInside = Math.max(left, 100 - right) < right - left
  const factorLabel = createElement("span", { style: isInside ? `right:${100 - right}%` : position }, factor)
  return createElement(
    "div",
    { className: `row ${className}`, role: "row" },
    createElement("bdi", { className: "label", role: "rowheader", title: label }, label),
    createElement("div", { className: "track", role: "cell" }, bar, factorLabel),
    createElement("div", { className: "chance", role: "cell" }, probability),
  )
}

function createHeaderRow(sideNames, classPair, chanceTitle) {
  const createSide = (rank, text) =>
    createElement("b", { style: `--class:${classPair[rank].color}`, title: text }, text)
  const sides = [createSide(1, `◀ ${sideNames[1]}`), createSide(0, `${sideNames[0]} ▶`)]
  return createElement(
    "div",
    { className: "row header", role: "row" },
    createElement("div", { className: "sides", role: "columnheader", ariaColSpan: 2 }, ...sides),
    createElement("div", { className: "chance", role: "columnheader" }, chanceTitle),
  )
}

// Draws into `container`, whose bars have `trackWidth` pixels.
export function renderWaterfall(container, { data }, explanation, trackWidth) {
  const classPair = getClassPair(data, explanation)
  const predictedClass = classPair[0].index
  const steps = computeScoreSteps(explanation, [predictedClass, classPair[1].index], MAX_BARS)
  const path = computeOddsPath(data, steps, classPair)
  const axis = createAxis(path)
  const boundaryPercent = axis.getPercent(path.boundary)
  const usesPoints = [...path.logOdds, ...path.contributions, path.boundary].some(
    value => Number.isFinite(value) && Math.abs(value) >= MAX_NAMED_LOG_RATIO,
  )

  const describeBar = (index, start, contribution) => ({
    start,
    end: axis.getBarPercent(path.logOdds[index]),
    color: classPair[contribution < 0 ? 1 : 0].color,
    probability: formatClassProbability(steps[index].logScores, predictedClass),
  })
  const describeTotal = (index, className, label) => {
    const bar = describeBar(index, boundaryPercent, path.logOdds[index] - path.boundary)
    return { ...bar, className, label, factor: formatTotal(path.logOdds[index], usesPoints) }
  }
  const termBars = steps.slice(1).map(({ label }, index) => {
    const contribution = path.contributions[index + 1]
    const bar = describeBar(index + 1, axis.getBarPercent(path.logOdds[index]), contribution)
    return { ...bar, className: "term", label, factor: formatFactor(contribution, usesPoints) }
  })
  const bars = [
    ...(data.hasPrior ? [describeTotal(0, "start", explanation.startsFromEmpty ? "Empty message" : "Prior")] : []),
    ...termBars,
    describeTotal(steps.length - 1, "total", data.hasPrior ? "Posterior" : "Result"),
  ]

  const sideNames = classPair.map(({ index, name }) =>
    path.isOneVsRest && index !== data.positiveClass ? "all others" : isolateText(name),
  )
  const isProbabilityAxis =
    !usesPoints && (data.classes.length === 2 || (path.hasThreshold && predictedClass === data.positiveClass))
  const tickValues = listTicks(axis, ((axis.high - axis.low) * MIN_TICK_SPACING_PX) / trackWidth, usesPoints).filter(
    tick => usesPoints || Math.abs(tick) < MAX_NAMED_LOG_RATIO,
  )
  const ticks = tickValues.map(tick => {
    const label = `${isProbabilityAxis ? `${formatLogOddsAsPercent(tick)}\n` : ""}${formatTotal(tick, usesPoints)}`
    return createElement(
      "div",
      { className: "tick", style: `left:${axis.getPercent(tick)}%` },
      createElement("span", {}, label),
    )
  })
  const boundaryClass = path.hasThreshold ? "boundary threshold" : "boundary"
  const boundary = createElement("div", { className: boundaryClass, style: `left:${boundaryPercent}%` })
  const header = createHeaderRow(sideNames, classPair, data.classes.length === 2 ? "Chance so far" : "Overall chance")
  let title = isProbabilityAxis ? `Chance of ${sideNames[0]}` : `Odds of ${sideNames[0]} against ${sideNames[1]}`
  if (usesPoints) title = `Points for ${sideNames[0]}; each doubles the odds`
  if (path.hasThreshold) title += ` (dashed: the ${data.thresholdText} threshold)`
  container.replaceChildren(
    createElement(
      "div",
      { className: isProbabilityAxis ? "plot with-percent" : "plot" },
      createElement("div", { className: "rules", ariaHidden: "true" }, ...ticks, boundary),
      createElement(
        "div",
        { role: "table", ariaLabel: "From the prior to the posterior" },
        header,
        ...bars.map(createBarRow),
      ),
    ),
    createElement("p", { className: "axis-title" }, title),
  )
}
