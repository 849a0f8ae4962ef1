// A confusion matrix of real buttons, with or without a threshold slider, or a list of confused pairs.
// All numbers and their wording come from Python: a slider only picks one of the frames that it was sent.

const MAX_DETAILED_CLASSES = 4 // Up to so many classes, a cell shows both its count and its share.
const KEY_OFFSETS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }

function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

function createClassLabel({ name, color }, ...before) {
  const style = color ? { style: `--class:${color}` } : {}
  // A long name wraps after an underscore.
  const text = createElement("bdi", {}, ...name.split(/(?<=_)/).flatMap(part => [part, createElement("wbr")]))
  return createElement("span", { class: "name", title: name, ...style }, ...before, text)
}

// The list of rows is drawn by Streamlit a moment after the click, and may lie below the fold.
function scrollToRowList() {
  const deadline = Date.now() + 3000
  const pollList = () => {
    const list = document.querySelector(".st-key-evaluate-list")
    const isIdle = document.querySelector("[data-test-script-state=notRunning]")
    if (list && isIdle) setTimeout(() => list.scrollIntoView({ block: "nearest", behavior: "smooth" }), 150)
    else if (Date.now() < deadline) setTimeout(pollList, 100)
  }
  setTimeout(pollList, 200)
}

function createCellButton(view, cell, ...children) {
  const button = createElement("button", { type: "button", "data-cell": cell.join() }, ...children)
  button.onclick = () => {
    const closing = button.getAttribute("aria-pressed") === "true"
    markSelectedCell(view, closing ? null : cell)
    // The list must match the thumb, even if its last move has not reached the server yet.
    if (view.data.slider) view.send("preview", view.value)
    view.send("cell", closing ? [] : cell)
    if (!closing) scrollToRowList()
  }
  return button
}

function markSelectedCell(view, cell) {
  for (const button of view.root.querySelectorAll("[data-cell]")) {
    button.setAttribute("aria-pressed", button.dataset.cell === cell?.join())
  }
}

function createPairList(view) {
  const { pairs } = view.data
  const titles = ["It really was", "The model said", "The commonest mistakes"].map(title =>
    createElement("span", {}, title),
  )
  const buttons = pairs.map(({ cell, classes, size, count }) => {
    const bar = createElement("span", { class: "bar", style: `--size:${size / pairs[0].size}` }, count)
    const button = createCellButton(view, cell, ...classes.map(one => createClassLabel(one)), bar)
    button.ariaLabel = `Really ${classes[0].name}, called ${classes[1].name}: ${count}`
    return button
  })
  return createElement("div", { class: "pairs" }, createElement("div", { class: "titles" }, ...titles), ...buttons)
}

function createMatrixTable(view) {
  const { rows, columns, caption } = view.data
  const isDetailed = rows.length <= MAX_DETAILED_CLASSES
  // Long names do not fit above many columns, which then carry the numbers of their rows.
  const numbered = !isDetailed && rows.some(({ name }) => name.length * columns.length > 60 && name.length > 3)
  const top = columns.map((column, position) => {
    const short = numbered && column.index >= 0 ? String(position + 1) : createClassLabel(column)
    return createElement("th", { scope: "col", title: column.name, class: column.index < 0 ? "extra" : "" }, short)
  })
  view.buttons = rows.map(row => columns.map(column => createCellButton(view, [row.index, column.index])))
  const body = rows.map((row, position) => {
    const heading = createElement(
      "th",
      { scope: "row" },
      createClassLabel(row, numbered ? createElement("small", {}, position + 1) : ""),
    )
    return createElement("tr", {}, heading, ...view.buttons[position].map(button => createElement("td", {}, button)))
  })
  const predictedHeader = createElement(
    "th",
    { colspan: columns.length, class: "axis" },
    createElement("span", {}, "The model said"),
  )
  const head = createElement(
    "thead",
    {},
    createElement("tr", {}, createElement("td", { class: "axis" }, caption ?? ""), predictedHeader),
    createElement("tr", {}, createElement("th", { scope: "col", class: "axis" }, "It really was"), ...top),
  )
  const table = createElement("table", { "aria-label": "Confusion matrix" }, head, createElement("tbody", {}, ...body))
  table.className = isDetailed ? "roomy" : "dense"
  table.style.setProperty("--columns", columns.length)
  table.style.setProperty("--rows", rows.length)
  table.onkeydown = event => moveFocus(view, event)
  // A large matrix is one stop for the Tab key, and the arrows move within it.
  if (!isDetailed) view.buttons.flat().forEach((button, position) => (button.tabIndex = position ? -1 : 0))
  return createElement("div", { class: "matrix" }, table)
}

function moveFocus(view, event) {
  const step = KEY_OFFSETS[event.key]
  const cell = event.target.closest("td")
  if (!step || !cell) return
  event.preventDefault()
  view.buttons[cell.parentElement.sectionRowIndex + step[0]]?.[cell.cellIndex - 1 + step[1]]?.focus()
}

function renderMatrix(view, frame) {
  const { rows, columns, shares } = view.data
  const cellValues = new Map(frame.cells.map(([row, column, ...values]) => [`${row},${column}`, values]))
  view.buttons.forEach((buttons, row) =>
    buttons.forEach((button, column) => {
      const [count, share, shade] = cellValues.get(`${row},${column}`) ?? ["0", "", 0]
      const [first, second] = shares && share ? [share, count] : [count, share]
      button.replaceChildren(createElement("b", {}, first), " ", createElement("small", {}, second))
      button.className = shade > 0 ? "right" : shade < 0 ? "wrong" : "empty"
      button.style.setProperty("--shade", `${Math.max(Math.abs(shade), 0.1) * 100}%`)
      button.title = `Really ${rows[row].name}, called ${columns[column].name}: ${first}${second && `, ${second}`}`
      button.ariaLabel = button.title
    }),
  )
}

function createThresholdPanel(view) {
  const input = createElement("input", { type: "range", min: 0, "aria-label": "Threshold" })
  const action = (label, kind) => createElement("button", { type: "button", class: `action ${kind}` }, label)
  const parts = (view.parts = {
    input,
    label: createElement("span"),
    value: createElement("b"),
    status: createElement("span", { class: "status" }),
    costs: createElement("div", { class: "costs", "aria-hidden": true }),
    outcome: createElement("b", { "aria-live": "polite" }),
    now: createElement("span"),
    cheapest: action("", ""),
    use: action("Use this threshold", "primary"),
  })
  const value = () => view.data.frames[input.value].value
  input.oninput = () => {
    view.isAwaitingCheapest = false
    renderThreshold(view, value())
  }
  input.onchange = () => view.send("preview", value())
  // A cost typed just before this click is not in `view.data` yet, so the server picks the threshold.
  parts.cheapest.onclick = () => {
    view.isAwaitingCheapest = parts.use.disabled = true
    view.send("cheapest", true)
  }
  parts.use.onclick = () => view.send("use", value())
  const ends = ["← Catch more", "Taller bars cost more on the test rows", "Fewer false alarms →"]
  const scale = createElement("div", { class: "ends" }, ...ends.map(end => createElement("span", {}, end)))
  return createElement(
    "div",
    { class: "threshold" },
    createElement(
      "div",
      { class: "reading" },
      createElement("span", {}, parts.label, " ", parts.value, " up"),
      parts.status,
    ),
    createElement("div", { class: "track" }, parts.costs, input, scale),
    createMatrixTable(view),
    createElement(
      "div",
      { class: "outcome" },
      createElement("p", {}, createElement("small", {}, "At this threshold"), parts.outcome),
      createElement("p", {}, createElement("small", {}, "As the model stands"), parts.now),
      createElement("div", { class: "actions" }, parts.cheapest, parts.use),
    ),
  )
}

function updateThreshold(view) {
  const { frames, slider } = view.data
  const { parts } = view
  const cheapest = frames.find(frame => frame.value === slider.cheapest)
  const costs = frames.map(frame => frame.cost)
  const [minCost, maxCost] = [Math.min(...costs), Math.max(...costs)]
  // Clip the cost axis: the extreme thresholds cost so much that the minimum would look flat.
  const height = cost => Math.log1p((50 * (cost - minCost)) / (maxCost - minCost || 1)) / Math.log1p(50)
  parts.input.max = frames.length - 1
  parts.label.textContent = slider.label
  parts.label.title = slider.help
  parts.now.textContent = slider.now
  parts.cheapest.hidden = !cheapest
  parts.cheapest.textContent = `Try the cheapest: ${cheapest?.name}`
  const bar = frame =>
    createElement("i", { style: `--size:${height(frame.cost)}`, class: frame === cheapest ? "cheapest" : "" })
  parts.costs.replaceChildren(...frames.map(bar))
  // A stale server response must not reset the slider's current value.
  const keep = view.about === slider.about && frames.some(frame => frame.value === view.value)
  if (view.about !== slider.about) view.isAwaitingCheapest = false
  view.about = slider.about
  renderThreshold(view, keep ? view.value : slider.value)
}

function renderThreshold(view, value) {
  const { frames, slider } = view.data
  const { parts } = view
  const position = frames.findIndex(frame => frame.value === value)
  const frame = frames[position]
  view.value = value
  parts.input.value = position
  parts.input.ariaValueText = parts.value.textContent = frame.name
  parts.outcome.textContent = frame.outcome
  parts.now.parentElement.style.visibility = frame.outcome === slider.now ? "hidden" : ""
  parts.use.disabled = value === slider.inUse || Boolean(view.isAwaitingCheapest)
  parts.status.textContent = value === slider.inUse ? "In use" : "Preview"
  parts.costs.childNodes.forEach((bar, other) => bar.classList.toggle("here", other === position))
  renderMatrix(view, frame)
}

export default function ({ parentElement, data, setTriggerValue }) {
  const isNew = !parentElement.view
  const view = (parentElement.view ??= {
    root: parentElement.appendChild(createElement("div", { class: "confusion" })),
  })
  Object.assign(view, { data, send: setTriggerValue })
  view.root.style.cssText = `--right:${data.right};--wrong:${data.wrong}`
  // Elements are kept while the headings stay the same, and with them the focus and any drag.
  const layout = JSON.stringify([data.pairs, data.rows, data.columns, data.caption])
  if (layout !== view.layout) {
    view.layout = layout
    view.root.replaceChildren(
      (data.pairs ? createPairList : data.slider ? createThresholdPanel : createMatrixTable)(view),
    )
  }
  if (data.slider) updateThreshold(view)
  else if (data.frames) renderMatrix(view, data.frames[0])
  markSelectedCell(view, data.selected)
  if (isNew && data.selected) scrollToRowList()
}
