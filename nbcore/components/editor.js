// A table with menus, text fields and check boxes in its cells. Users' text only ever goes in as text nodes or values.

const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties)

function createControl(cell) {
  if (cell.options) {
    const menu = createElement("select")
    menu.append(...cell.options.map(option => new Option(option)))
    return Object.assign(menu, { value: cell.value })
  }
  if (typeof cell.value === "boolean") return createElement("input", { type: "checkbox", checked: cell.value })
  const field = createElement("input", { type: "text", value: cell.value, dir: "auto", maxLength: 200 })
  field.placeholder = cell.placeholder ?? ""
  if (cell.suggests) field.setAttribute("list", "suggestions")
  return field
}

function createFrame(data) {
  const frame = createElement("div", { className: "editor", tabIndex: 0, role: "region", ariaLabel: data.label })
  const table = frame.appendChild(createElement("table"))
  const [head, body] = [table.createTHead().insertRow(), table.createTBody()]
  for (const { name, help, kind } of data.headers) {
    head.append(createElement("th", { scope: "col", textContent: name, title: help, className: kind }))
  }
  for (const { id, cells, isMuted } of data.rows) {
    const row = Object.assign(body.insertRow(), { className: isMuted ? "muted" : "" })
    cells.forEach((cell, index) => {
      const { name, kind } = data.headers[index]
      const element = row.appendChild(createElement(index ? "td" : "th", { className: kind }))
      if (!index) element.scope = "row"
      element.dataset.name = name
      element.classList.toggle("empty", cell === "")
      if (typeof cell === "string") {
        // A long name wraps after an underscore.
        const text = element.appendChild(createElement("bdi", {}))
        return text.append(...cell.split(/(?<=_)/).flatMap(part => [part, createElement("wbr", {})]))
      }
      const control = element.appendChild(createControl(cell))
      control.ariaLabel = `${name}: ${cells[0]}`
      control.disabled = cell.isDisabled ?? false
      control.dataset.cell = JSON.stringify([id, name])
    })
  }
  const suggestions = frame.appendChild(createElement("datalist", { id: "suggestions" }))
  suggestions.append(...data.suggestions.map(text => new Option(text)))
  frame.style.maxHeight = data.maxHeight
  return frame
}

export default function ({ data, parentElement, setTriggerValue }) {
  const previousFrame = parentElement.querySelector(".editor")
  const snapshot = JSON.stringify(data)
  if (previousFrame?.snapshot === snapshot) return
  const [focused, scrollTop] = [parentElement.activeElement, previousFrame?.scrollTop ?? 0]
  const frame = Object.assign(createFrame(data), { snapshot })
  // The edits that the server has not acknowledged. Each trigger replaces the last, so it carries all of them.
  frame.pendingEdits = (previousFrame?.pendingEdits ?? []).filter(edit => edit.number > data.acknowledgedNumber)
  frame.onchange = ({ target }) => {
    const [row, header] = JSON.parse(target.dataset.cell)
    const number = (frame.pendingEdits.at(-1)?.number ?? data.acknowledgedNumber) + 1
    frame.pendingEdits.push({ number, row, header, value: target.type === "checkbox" ? target.checked : target.value })
    setTriggerValue("edited", { edits: [...frame.pendingEdits] })
  }
  // Removing a focused field fires change and blur events, which must not commit half-typed text.
  const isBeingTyped = focused?.isBeingTyped
  if (previousFrame) previousFrame.onchange = null
  previousFrame?.remove()
  parentElement.append(frame)
  frame.scrollTop = scrollTop

  const control = [...frame.querySelectorAll("[data-cell]")].find(item => item.dataset.cell === focused?.dataset.cell)
  control?.focus({ preventScroll: true })
  // Text that is still being typed survives the repaint. A scripted value fires no change event of its own.
  if (control && isBeingTyped) {
    Object.assign(control, { value: focused.value, isBeingTyped: true })
    const commit = () => control.isBeingTyped && control.dispatchEvent(new Event("change", { bubbles: true }))
    control.onblur = commit
    control.onkeydown = event => event.key === "Enter" && commit()
  }
  frame.addEventListener("input", ({ target }) => (target.isBeingTyped = target.type === "text"))
  frame.addEventListener("change", ({ target }) => (target.isBeingTyped = false))
}
