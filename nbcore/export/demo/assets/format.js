// Formats numbers and users' text, as nbcore/formatting/ does.

import { clampValue, computeLogOdds } from "./numerics.js"

const SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
// Clamping finite log odds to this keeps the probability strictly between 0 and 1.
const MAX_LOG_ODDS = 30
const RIGHT_TO_LEFT_REGEX = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/

// Counts are fractional only in a model that was imported with sample weights.
export const formatQuantity = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 }).format
export const formatCount = (count, noun) => `${formatQuantity(count)} ${noun}${count === 1 ? "" : "s"}`
export const isolateText = text => (RIGHT_TO_LEFT_REGEX.test(text) ? `\u2068${text}\u2069` : text)
export const quoteText = text => `“${isolateText(truncateName(text))}”`

// Cuts the middle, because related names often differ only at one end.
export function truncateName(name, maxLength = 64) {
  const characters = Array.from(name)
  if (characters.length <= maxLength) return name
  const tailLength = Math.floor((maxLength - 1) / 2)
  return [...characters.slice(0, maxLength - 1 - tailLength), "…", ...characters.slice(-tailLength)].join("")
}

export function formatList(items, maxCount = 3) {
  if (items.length > maxCount) items = [...items.slice(0, maxCount), `${items.length - maxCount} more`]
  return [items.slice(0, -1).join(", "), items.at(-1)].filter(Boolean).join(" and ")
}

// Keeps `digits` significant digits, but all those of the integer part.
export function formatNumber(value, digits = 4) {
  if (value < 0) return `−${formatNumber(-value, digits)}`
  if (value && !(value >= 1e-6 && value < 1e15)) return formatExponential(Math.log(value), digits)
  return value >= 10 ** (digits - 1) ? formatQuantity(Math.round(value)) : String(Number(value.toPrecision(digits)))
}

// Formats exp(`logValue`) without overflow or underflow.
export function formatExponential(logValue, digits = 4) {
  if (!Number.isFinite(logValue)) return logValue < 0 ? "0" : "∞"
  const decades = logValue / Math.LN10
  if (decades >= -5 && decades < 9) return formatNumber(Math.exp(logValue), digits)
  const [mantissa, carry] = (10 ** (decades - Math.floor(decades))).toExponential(digits - 1).split("e")
  const exponent = Array.from(
    String(BigInt(Math.floor(decades)) + BigInt(carry)),
    sign => SUPERSCRIPT_DIGITS[sign] ?? "⁻",
  )
  return `${mantissa} × 10${exponent.join("")}`
}

// Only infinite `logOdds` give 0% or 100%.
export function formatLogOddsAsPercent(logOdds) {
  if (!Number.isFinite(logOdds)) return logOdds > 0 ? "100%" : "0%"
  const percent = 100 / (1 + Math.exp(-clampValue(logOdds, -MAX_LOG_ODDS, MAX_LOG_ODDS)))
  if (percent < 0.01 || percent > 99.99) return percent < 50 ? "<0.01%" : ">99.99%"
  return `${percent >= 0.1 && percent <= 99.9 ? percent.toFixed(1) : Number(percent.toFixed(2))}%`
}

export const formatClassProbability = (scores, index) => formatLogOddsAsPercent(computeLogOdds(scores, index))

// Formats exp(`logRatio`) without an exponent, such as "4.5", "12 million" or "over a trillion".
export function formatRoundedRatio(logRatio, digits) {
  const ratio = Math.exp(logRatio)
  if (ratio >= 9.995e11) return "over a trillion"
  if (ratio >= 9.995e8) return `${formatNumber(ratio / 1e9, digits)} billion`
  return ratio >= 9.995e5 ? `${formatNumber(ratio / 1e6, digits)} million` : formatNumber(ratio, digits)
}

export function formatOdds(logOdds, formatRatio = formatExponential) {
  if (!Number.isFinite(logOdds)) return logOdds > 0 ? "certain" : "impossible"
  const ratio = formatRatio(Math.abs(logOdds), Math.abs(logOdds) > Math.log(100) ? 3 : 2)
  if (ratio === "1") return "even"
  return logOdds > 0 ? `${ratio} to 1` : `1 to ${ratio}`
}

export function formatTermLabel({ kind, word, times, column, value, target }) {
  if (kind === "word") return times === 1 ? word : `${word} ×${formatQuantity(times)}`
  if (kind === "absent") return formatCount(value, "absent word")
  if (kind !== "correction") return `${column.name} = ${kind === "number" ? formatNumber(value, 6) : value}`
  if (target === "words") return `Words count ${Math.round(100 * value)}%`
  return target === "columns" ? `Columns count about ${Math.round(100 * value)}%` : "Correction to the prior"
}

// Returns the numerator and the denominator of a smoothed parameter. A complement weight is its reciprocal.
export function formatSmoothedFraction(likelihood, count, classIndex, { alpha, label }) {
  const [total, outcomes] = [likelihood.denominators[classIndex], formatQuantity(likelihood.outcomeCount)]
  const smoothed = [`${formatQuantity(count)} + ${label}`, `${formatQuantity(total)} + ${label} × ${outcomes}`]
  const fraction = total === 0 && alpha === 0 ? ["1", outcomes] : smoothed
  return likelihood.isComplement ? fraction.reverse() : fraction
}
