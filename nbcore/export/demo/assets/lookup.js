// The counts and the smoothed fraction of one word in each class.

import { createClassLabel, createElement } from "./dom.js"
import { formatCount, formatExponential, formatQuantity, formatSmoothedFraction, quoteText } from "./format.js"
import { sumValues } from "./numerics.js"

const MAX_SUGGESTIONS = 8
// More rows than this take longer than a frame to lay out, so they wait for a click.
const MAX_INITIAL_ROWS = 10

// Returns `query` if it is a term, or else the term, such as a case-folded word, that spans all of it.
function resolveTerm({ tokenizer, textLikelihood }, query) {
  if (textLikelihood.termIds.has(query)) return query
  const { characters, tokens } = tokenizer.tokenizeMessage(query)
  return tokens.find(({ start, end }) => start === 0 && end === characters.length)?.term ?? query
}

function listSuggestions({ tokenizer, textLikelihood }, query, term) {
  const prefix = tokenizer.normalizeText(query)
  const isSuggested = other => other !== term && other.startsWith(prefix)
  return textLikelihood.terms.filter(isSuggested).slice(0, MAX_SUGGESTIONS)
}

function createCountTable({ data, textLikelihood: likelihood }, termId, step, maxRowCount) {
  const [counts, numerators] = [likelihood.getCounts(termId), likelihood.getNumerators(termId)]
  const logWeights = likelihood.computeLogWeights(termId, step.alpha)
  const maxLogWeight = Math.max(...logWeights)
  const classIndices = [...counts.keys()].sort((first, second) => logWeights[second] - logWeights[first] || 0)
  const rows = classIndices.slice(0, maxRowCount).map(index => {
    const { color } = data.classes[index]
    const parts = formatSmoothedFraction(likelihood, numerators[index], index, step)
    const fraction = createElement(
      "span",
      { className: "fraction" },
      ...parts.map(part => createElement("span", {}, part)),
    )
    const barStyle = `width:${100 * Math.exp(logWeights[index] - maxLogWeight) || 0}%;background:${color}`
    return createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, createClassLabel(data.classes[index])),
      createElement("td", {}, formatQuantity(counts[index])),
      createElement("td", {}, fraction),
      createElement("td", {}, formatExponential(logWeights[index]), createElement("i", { style: barStyle })),
    )
  })
  const titles = ["Class", data.text.isBinary ? "Messages" : "Count", "Fraction", "Multiplies by"]
  const header = createElement("tr", {}, ...titles.map(title => createElement("th", { scope: "col" }, title)))
  const table = createElement("table", {}, createElement("thead", {}, header), createElement("tbody", {}, ...rows))
  return createElement("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: "Counts by class" }, table)
}

export class WordLookup {
  #maxRowCount = MAX_INITIAL_ROWS
  #renderKey

  // `onSelect` receives a suggested term that was clicked.
  constructor(container, scorer, onSelect) {
    Object.assign(this, { container, scorer, onSelect })
  }

  render(query, step) {
    const renderKey = JSON.stringify([query, step.alpha, this.#maxRowCount])
    if (renderKey !== this.#renderKey) this.container.replaceChildren(...this.#createResult(query, step))
    this.#renderKey = renderKey
  }

  #createResult(query, step) {
    const { scorer } = this
    const { textLikelihood: likelihood, data } = scorer
    if (!query) {
      return [createElement("p", {}, `Type any of the model's ${formatCount(likelihood.terms.length, "word")}.`)]
    }
    const term = resolveTerm(scorer, query)
    const termId = likelihood.termIds.get(term)
    const buttons = listSuggestions(scorer, query, term).map(suggestion =>
      createElement("button", { type: "button", dir: "auto", onclick: () => this.onSelect(suggestion) }, suggestion),
    )
    const suggestions = createElement("div", { className: "suggestions" }, ...buttons)
    if (termId === undefined) {
      return [suggestions, createElement("p", {}, `The model does not know ${quoteText(term)}, so it changes nothing.`)]
    }
    const total = sumValues(likelihood.getCounts(termId))
    const { isBinary, formula } = data.text
    const frequency = isBinary ? `is in ${formatCount(total, "message")}` : `was seen ${formatCount(total, "time")}`
    const summary = createElement("p", {}, `${quoteText(term)} ${frequency}. Its fraction is ${formula}`)
    const table = createCountTable(scorer, termId, step, this.#maxRowCount)
    if (data.classes.length > this.#maxRowCount) {
      const showAllRows = () => {
        this.#maxRowCount = data.classes.length
        this.render(query, step)
        this.container.lastChild.focus()
      }
      table.append(
        createElement("button", { type: "button", onclick: showAllRows }, `Show all ${data.classes.length} classes`),
      )
    }
    return [suggestions, summary, table]
  }
}
