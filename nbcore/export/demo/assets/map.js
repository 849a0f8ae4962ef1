// The probability heatmap of two numeric columns. The other columns keep their values from the form.

import { createClassLabel, createElement, getElement } from "./dom.js"
import { formatNumber } from "./format.js"
import { addVectors, clampValue } from "./numerics.js"
import { inverseTransformValue, transformValue } from "./scorer.js"

// The mesh has about this many scores, so that it is drawn within a frame.
const SCORE_BUDGET = 75_000
const MESH_ASPECT_RATIO = 1.6
const MAX_OPACITY = 0.6
const TARGET_TICK_COUNT = 5
const MAX_ELLIPSE_CLASSES = 8
const KEY_STEP_FRACTION = 0.02
const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }

// Converts between the values of `column` and fractions of its axis, which follows its log transform.
class Axis {
  constructor(column) {
    const [low, high] = column.range.map(value => transformValue(column, value))
    Object.assign(this, { column, low, length: high - low })
  }

  toFraction(value) {
    return (transformValue(this.column, value) - this.low) / this.length
  }

  toValue(fraction) {
    return inverseTransformValue(this.column, this.low + fraction * this.length)
  }

  // Returns the value with the fewest digits within `tolerance` of `fraction`.
  roundValue(fraction, tolerance) {
    const value = this.toValue(fraction)
    const candidates = [0, ...Array.from({ length: 15 }, (_, index) => Number(value.toPrecision(index + 1)))]
    return candidates.find(candidate => Math.abs(this.toFraction(candidate) - fraction) <= tolerance) ?? value
  }

  listTicks() {
    if (this.column.logUnit) return [0.1, 0.3, 0.5, 0.7, 0.9].map(fraction => this.roundValue(fraction, 0.05))
    const minStep = this.length / (TARGET_TICK_COUNT + 1)
    const magnitude = 10 ** Math.floor(Math.log10(minStep))
    const step = magnitude * [1, 2, 5, 10].find(mantissa => mantissa * magnitude >= minStep)
    const ticks = Array.from(
      { length: TARGET_TICK_COUNT + 2 },
      (_, index) => (Math.ceil(this.low / step) + index) * step,
    )
    return ticks.filter(tick => this.toFraction(tick) <= 1)
  }
}

export class ProbabilityMap {
  #axes
  #surfaceKey
  #values

  // `onMove` receives the point's new values as [column key, value] pairs, and `onAxesChange` nothing.
  constructor(scorer, onMove, onAxesChange) {
    Object.assign(this, { scorer, onMove, plot: getElement("map-plot"), point: getElement("map-point") })
    const columns = scorer.columns.filter(column => column.range)
    const menus = [getElement("map-x"), getElement("map-y")]
    const selectAxes = () => (this.#axes = menus.map(menu => new Axis(columns[menu.selectedIndex])))
    menus.forEach((menu, index) => {
      menu.append(...columns.map(column => new Option(column.name)))
      menu.selectedIndex = columns.findIndex(({ key }) => key === scorer.data.mapColumns[index])
      menu.onchange = () => {
        // Choosing the other axis's column swaps the axes.
        const otherMenu = menus[1 - index]
        if (otherMenu.selectedIndex === menu.selectedIndex) {
          otherMenu.selectedIndex = columns.indexOf(this.#axes[index].column)
        }
        selectAxes()
        onAxesChange()
      }
    })
    selectAxes()
    this.plot.onpointerdown = event => {
      event.preventDefault()
      this.plot.setPointerCapture(event.pointerId)
      this.point.focus({ preventScroll: true })
      // Measured once for each drag, because a longer verdict can move the plot under the pointer.
      const bounds = this.plot.getBoundingClientRect()
      this.plot.onpointermove = move => this.plot.hasPointerCapture(move.pointerId) && this.#moveToPointer(move, bounds)
      this.#moveToPointer(event, bounds)
    }
    this.point.onkeydown = event => this.#moveByKey(event)
  }

  render(example, step) {
    this.#values = example.values
    const [x, y] = this.#getPointFractions()
    Object.assign(this.point.style, { left: `${100 * x}%`, bottom: `${100 * y}%` })
    const otherValues = new Map(example.values)
    for (const { column } of this.#axes) otherValues.delete(column.key)
    const { scores } = this.scorer.explainExample({ ...example, values: otherValues }, step)
    const surfaceKey = JSON.stringify([scores, step.alpha, this.#axes.map(({ column }) => column.key)])
    if (surfaceKey === this.#surfaceKey) return
    this.#surfaceKey = surfaceKey
    this.#drawGuides(this.#drawSurface(scores, step))
  }

  // A missing value puts the point in the middle of its axis.
  #getPointFractions() {
    const fractions = this.#axes.map(axis => axis.toFraction(this.#values.get(axis.column.key)))
    return fractions.map(fraction => (Number.isNaN(fraction) ? 0.5 : clampValue(fraction, 0, 1)))
  }

  #moveAxis(index, fraction, tolerance) {
    return [this.#axes[index].column.key, this.#axes[index].roundValue(clampValue(fraction, 0, 1), tolerance)]
  }

  #moveToPointer({ clientX, clientY }, { left, bottom, width, height }) {
    const fractions = [(clientX - left) / width, (bottom - clientY) / height]
    this.onMove(fractions.map((fraction, index) => this.#moveAxis(index, fraction, 1 / width)))
  }

  #moveByKey(event) {
    const direction = KEY_DIRECTIONS[event.key]
    if (!direction) return
    event.preventDefault()
    const index = direction[0] ? 0 : 1
    const fraction = this.#getPointFractions()[index] + direction[index] * KEY_STEP_FRACTION
    this.onMove([this.#moveAxis(index, fraction, KEY_STEP_FRACTION / 4)])
  }

  // Returns what the column of `axis` adds to the scores at the middle of each of `cellCount` cells.
  #scoreAxis(axis, cellCount, step) {
    return Array.from({ length: cellCount }, (_, index) => {
      const term = this.scorer.explainColumn(axis.column, axis.toValue((index + 0.5) / cellCount), step)
      return term ? addVectors(term.logLikelihood, this.scorer.computeColumnCorrection(term, step)) : this.scorer.zeros
    })
  }

  // Colors each cell by its verdict, more strongly where that is surer. Returns the classes that win a cell.
  #drawSurface(baseScores, step) {
    const { classes, threshold, positiveClass } = this.scorer.data
    const height = Math.max(Math.round(Math.sqrt(SCORE_BUDGET / classes.length / MESH_ASPECT_RATIO)), 12)
    const width = Math.round(height * MESH_ASPECT_RATIO)
    const xScores = this.#scoreAxis(this.#axes[0], width, step)
    const yScores = this.#scoreAxis(this.#axes[1], height, step).map(scores => addVectors(scores, baseScores))
    const colors = classes.map(({ color }) => [1, 3, 5].map(start => parseInt(color.slice(start, start + 2), 16)))
    const image = new ImageData(width, height)
    const isWinner = classes.map(() => false)
    const scores = new Float64Array(classes.length)
    // The loop allocates nothing, which makes it several times faster than `findTopClasses` for each cell.
    for (let cell = 0; cell < width * height; cell++) {
      const [columnScores, rowScores] = [xScores[cell % width], yScores[height - 1 - Math.floor(cell / width)]]
      let winner = threshold && positiveClass === 0 ? 1 : 0
      for (let index = 0; index < scores.length; index++) scores[index] = columnScores[index] + rowScores[index]
      for (let index = winner + 1; index < scores.length; index++) {
        if (scores[index] > scores[winner] && !(threshold && index === positiveClass)) winner = index
      }
      const maxScore = threshold ? Math.max(scores[winner], scores[positiveClass]) : scores[winner]
      if (maxScore === -Infinity) continue
      let total = 0
      for (let index = 0; index < scores.length; index++) total += scores[index] = Math.exp(scores[index] - maxScore)
      if (threshold && scores[positiveClass] / total >= threshold) winner = positiveClass
      isWinner[winner] = true
      for (let channel = 0; channel < 3; channel++) image.data[4 * cell + channel] = colors[winner][channel]
      image.data[4 * cell + 3] = 255 * MAX_OPACITY * (0.1 + 0.9 * (scores[winner] / total) ** 2)
    }
    Object.assign(getElement("map-canvas"), { width, height }).getContext("2d").putImageData(image, 0, 0)
    return [...classes.keys()].filter(index => isWinner[index])
  }

  #drawGuides(winners) {
    const { classes } = this.scorer.data
    const ticks = this.#axes.flatMap((axis, index) =>
      axis.listTicks().map(tick => {
        const style = `${index ? "bottom" : "left"}:${100 * axis.toFraction(tick)}%`
        return createElement("span", { className: index ? "y-tick" : "x-tick", style }, formatNumber(tick, 6))
      }),
    )
    const hasEllipses = this.#axes.every(({ column }) => column.means) && classes.length <= MAX_ELLIPSE_CLASSES
    const trainedClasses = [...classes.keys()].filter(index => classes[index].rowCount)
    const ellipses = (hasEllipses ? trainedClasses : []).map(index => {
      const [[left, width], [bottom, height]] = this.#axes.map(({ column, low, length }) => {
        const radius = 2 * Math.sqrt(column.variances[index])
        return [(100 * (column.means[index] - radius - low)) / length, (200 * radius) / length]
      })
      const style = `left:${left}%;width:${width}%;bottom:${bottom}%;height:${height}%;color:${classes[index].color}`
      return createElement("i", { style })
    })
    getElement("map-ticks").replaceChildren(...ticks)
    getElement("map-ellipses").replaceChildren(...ellipses)
    getElement("map-ellipse-note").hidden = !hasEllipses
    const legendClasses = hasEllipses ? trainedClasses : winners
    getElement("map-legend").replaceChildren(...legendClasses.map(index => createClassLabel(classes[index])))
  }
}
