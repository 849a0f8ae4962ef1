// Curves with one shared cursor. Python sends coordinates and labels; this only draws them.

const SVG = "http://www.w3.org/2000/svg"
const KEY_OFFSETS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -1e3,
  End: 1e3,
}

function appendElement(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }))
}

function drawLine(svg, line, xPercents) {
  const path = svg.appendChild(document.createElementNS(SVG, "path"))
  const points = line.values.map((height, index) =>
    height === null
      ? ""
      : `${(line.values[index - 1] ?? null) === null ? "M" : "L"}${xPercents[index]},${100 - 100 * height}`,
  )
  path.setAttribute("d", points.join(""))
  path.style.stroke = line.color
  path.classList.toggle("dashed", line.dashed)
}

// Returns the plot, and a function that moves its cursor.
function drawPanel(column, panel, data, xPercents, isFirst) {
  const box = appendElement(column, "div", "panel")
  box.style.flexGrow = panel.weight
  appendElement(box, "div", "title", panel.title).title = panel.tip
  const legend = appendElement(box, "div", "legend")
  const plot = appendElement(box, "div", "plot")
  for (const [height, label] of panel.ticks) {
    const rule = appendElement(plot, "div", "rule")
    rule.style.bottom = `${100 * height}%`
    appendElement(rule, "span", "", label)
  }
  const markIndices = [...new Set(Object.values(data.marks))]
  for (const index of markIndices) {
    const mark = appendElement(plot, "div", "mark")
    const names = Object.keys(data.marks).filter(name => data.marks[name] === index)
    mark.style.left = `${xPercents[index]}%`
    // Anchor the two labels in opposite directions, so that they never overlap.
    const side = markIndices.length > 1 ? index === Math.min(...markIndices) : xPercents[index] > 70
    if (isFirst) appendElement(mark, "span", side && xPercents[index] > 10 ? "before" : "", names.join(" and "))
  }
  const svg = plot.appendChild(document.createElementNS(SVG, "svg"))
  svg.setAttribute("viewBox", "0 0 100 100")
  svg.setAttribute("preserveAspectRatio", "none")
  const cursor = appendElement(plot, "div", "cursor")
  const cursorUpdaters = panel.lines.map(line => {
    drawLine(svg, line, xPercents)
    const key = appendElement(
      legend,
      "span",
      line.dashed ? "key dashed" : "key",
      line.labels ? `${line.name}: ` : line.name,
    )
    key.style.setProperty("--tint", line.color)
    if (!line.labels) return () => {}
    const [value, dot] = [appendElement(key, "b", ""), appendElement(cursor, "i", "dot")]
    dot.style.background = line.color
    return index => {
      value.textContent = line.labels[index]
      dot.style.bottom = `${100 * (line.values[index] ?? 0)}%`
      dot.hidden = (line.values[index] ?? -1) < 0
    }
  })
  const move = index => {
    cursor.style.left = `${xPercents[index]}%`
    cursorUpdaters.forEach(updateCursor => updateCursor(index))
  }
  return { plot, move }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".scrubber") ?? appendElement(parentElement, "div", "scrubber")
  const signature = JSON.stringify(data)
  if (root.signature === signature) return
  root.signature = signature
  const hadFocus = root.matches(":focus-within")
  root.replaceChildren()

  const [first, last] = [data.coordinates[0], data.coordinates.at(-1)]
  const position = coordinate => (100 * (coordinate - first)) / (last - first)
  const xPercents = data.coordinates.map(position)
  const bar = appendElement(root, "div", "bar")
  const reading = appendElement(bar, "b", "reading")
  appendElement(bar, "span", "hint", "Drag along a curve, or use the arrow keys")
  const grid = appendElement(root, "div", "grid")
  const use = appendElement(bar, "button", "")
  if (data.buttons[data.marks.best]) {
    const best = appendElement(bar, "button", "primary", `Use the best, ${data.labels[data.marks.best]}`)
    best.onclick = () => setTriggerValue("selected", data.marks.best)
  }

  const panels = data.columns.flatMap(inColumn => {
    const column = appendElement(grid, "div", "column")
    const drawn = inColumn.map((panel, index) => drawPanel(column, panel, data, xPercents, index === 0))
    const axis = appendElement(column, "div", "axis")
    for (const [coordinate, label] of data.ticks)
      appendElement(axis, "span", "", label).style.left = `${position(coordinate)}%`
    appendElement(column, "div", "axis-name", data.axis)
    return drawn
  })

  let cursorIndex = data.start
  function moveTo(index) {
    cursorIndex = Math.min(Math.max(index, 0), xPercents.length - 1)
    panels.forEach(panel => panel.move(cursorIndex))
    reading.textContent = `${data.axis}: ${data.labels[cursorIndex]}`
    use.textContent = data.buttons[cursorIndex] ?? ""
    use.hidden = !data.buttons[cursorIndex] || cursorIndex === data.marks.best
    grid.ariaValueNow = cursorIndex
    const shown = [...grid.querySelectorAll(".key:has(b)")].map(key => key.textContent)
    grid.ariaValueText = [data.labels[cursorIndex], ...shown].join(", ")
  }
  use.onclick = () => setTriggerValue("selected", cursorIndex)

  Object.assign(grid, { tabIndex: 0, role: "slider", ariaLabel: `Preview: ${data.axis}`, ariaValueMin: 0 })
  grid.ariaValueMax = xPercents.length - 1
  grid.onkeydown = event => {
    if (!(event.key in KEY_OFFSETS)) return
    event.preventDefault()
    moveTo(cursorIndex + KEY_OFFSETS[event.key])
  }
  for (const { plot } of panels) {
    const updateCursor = event => {
      const { left, width } = plot.getBoundingClientRect()
      const distances = xPercents.map(coordinate => Math.abs(coordinate - (100 * (event.clientX - left)) / width))
      moveTo(distances.indexOf(Math.min(...distances)))
    }
    plot.onpointerdown = event => {
      plot.setPointerCapture(event.pointerId)
      updateCursor(event)
    }
    plot.onpointermove = event => plot.hasPointerCapture(event.pointerId) && updateCursor(event)
  }
  moveTo(cursorIndex)
  if (hadFocus) grid.focus({ preventScroll: true })
}
