// Connects the page's inputs to its outputs. Every change renders synchronously, and only the visible view.

import renderConfusion from "../../../components/confusion.js"
import renderMessage from "../../../components/message.js"
import renderStepper from "../../../components/stepper.js"
import { getElement, mountComponent } from "./dom.js"
import { ExampleForm } from "./form.js"
import { WordLookup } from "./lookup.js"
import { ProbabilityMap } from "./map.js"
import { Scorer } from "./scorer.js"
import { buildStepperData } from "./steps.js"
import { buildMessageData, summarizePrediction } from "./verdict.js"
import { renderWaterfall } from "./waterfall.js"
import { groupTermsByWord } from "./words.js"

// The labels and the probabilities take this fraction of the waterfall's width.
const WATERFALL_LABEL_FRACTION = 0.4

const data = JSON.parse(getElement("data").textContent)
const scorer = new Scorer(data)
const alphaSlider = getElement("alpha")
const lookupBox = getElement("lookup-box")
const form = new ExampleForm(scorer.columns, renderPage)
const map = data.mapColumns && new ProbabilityMap(scorer, moveMapPoint, renderPage)
const lookup = data.text && new WordLookup(getElement("lookup"), scorer, lookUpWord)
const showMessage = data.text && mountComponent("message", renderMessage, (_, word) => lookUpWord(word))
const showStepper = mountComponent("stepper", renderStepper)
const showConfusion = data.matrix && mountComponent("confusion", renderConfusion, (_, cell) => selectCell(cell))
const state = { viewsWidth: 0, selectedCell: [], stepTitles: null, renderedTest: null }

const viewRenderers = {
  waterfall({ byWord }) {
    renderWaterfall(getElement("waterfall"), scorer, byWord, (1 - WATERFALL_LABEL_FRACTION) * state.viewsWidth)
  },

  steps({ explanation }) {
    const stepperData = buildStepperData(scorer, explanation)
    const { steps } = stepperData
    // After an edit, the stepper opens on the newest evidence, or on the result if there is none.
    const newIndex = steps.findIndex(({ title, isEvidence }) => isEvidence && !state.stepTitles?.has(title))
    const start = state.stepTitles ? (newIndex < 0 ? steps.length - 1 : newIndex) : 0
    state.stepTitles = new Set(steps.map(({ title }) => title))
    showStepper({ ...stepperData, start })
  },

  // While the box is empty, the view follows the last known word of the message.
  lookup({ step, byWord }) {
    const lastWord = byWord.terms.findLast(({ kind }) => kind === "word")?.sources[0].word ?? ""
    lookup.render(lookupBox.value.trim() || lastWord, step)
  },

  map({ example, step }) {
    map.render(example, step)
  },

  test({ step: { test } }) {
    if (state.renderedTest === test) return
    state.renderedTest = test
    const columns = [...data.matrix.rows, ...test.extraColumns]
    getElement("test-summary").textContent = test.summary
    showConfusion({ ...data.matrix, columns, frames: [{ cells: test.cells }], selected: state.selectedCell })
    const selectedButton = getElement("confusion").shadowRoot.querySelector('[aria-pressed="true"]')
    getElement("test-cell").textContent = selectedButton?.title ?? ""
  },
}

function renderVerdict(byWord) {
  const { posterior, needsReview, step } = byWord
  const output = getElement("verdict")
  output.textContent = summarizePrediction(scorer, byWord)
  const entries = data.classes.map(({ label }, index) => [label, posterior[index]])
  output.dataset.posterior = JSON.stringify(Object.fromEntries(entries))
  const review = getElement("review")
  // Both outcomes take a line, so that the inputs do not move while the verdict changes.
  const outcome = needsReview ? `would go to a person: ${step.review.reason}` : "would be answered without a person"
  review.hidden = !step.review
  review.classList.toggle("warning", needsReview)
  review.textContent = `This ${data.rowNoun} ${outcome}.`
}

function renderSidebar({ label, test }) {
  if (alphaSlider) {
    alphaSlider.ariaValueText = getElement("alpha-value").textContent = label
    alphaSlider.style.setProperty("--fill", `${(100 * alphaSlider.value) / alphaSlider.max}%`)
  }
  if (test) {
    getElement("accuracy").textContent = test.accuracy
    getElement("accuracy-counts").textContent = test.accuracyCounts
  }
}

function renderPage() {
  const step = data.steps[alphaSlider?.valueAsNumber ?? 0]
  const example = form.getExample()
  const explanation = scorer.explainExample(example, step)
  const byWord = groupTermsByWord(scorer, explanation)
  renderVerdict(byWord)
  renderSidebar(step)
  if (showMessage) showMessage(buildMessageData(scorer, byWord))
  const viewName = document.querySelector("[name=view]:checked").value
  for (const view of document.querySelectorAll("[data-view]")) view.hidden = view.dataset.view !== viewName
  viewRenderers[viewName]({ step, example, explanation, byWord })
}

function moveMapPoint(values) {
  form.setValues(values)
  renderPage()
}

function lookUpWord(word) {
  lookupBox.value = word
  document.querySelector("[name=view][value=lookup]").checked = true
  const hadFocus = getElement("lookup").matches(":focus-within")
  renderPage()
  // A clicked suggestion has just been removed.
  if (hadFocus) lookupBox.focus()
}

function selectCell(cell) {
  state.selectedCell = cell
  state.renderedTest = null
  renderPage()
}

for (const control of [alphaSlider, lookupBox]) control?.addEventListener("input", renderPage)
getElement("view-menu").addEventListener("change", () => {
  state.stepTitles = null
  renderPage()
})
getElement("example-menu").addEventListener("change", ({ target }) => {
  form.setExample(data.classExamples[target.value])
  renderPage()
})
getElement("inputs").addEventListener("input", ({ target }) => {
  if (target.id !== "example-menu") getElement("example-menu").selectedIndex = 0
})
// Reading the width here, and not on each key, avoids a forced layout.
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width === state.viewsWidth) return
  state.viewsWidth = contentRect.width
  requestAnimationFrame(renderPage)
}).observe(getElement("views"))

form.setExample(data.example)
state.viewsWidth = getElement("views").clientWidth
renderPage()
