// A table whose rows can be opened by mouse or keyboard. Users' text only ever goes in as text nodes.

// A lower bound, so that the rows that are built first always overflow the frame.
const MIN_ROW_HEIGHT_PX = 28

// Return the nodes of `text`, with a line break opportunity after each underscore.
function createWrappingNodes(text) {
  return text.split(/(?<=_)/).flatMap(part => [part, document.createElement("wbr")])
}

// Append a row to `section`, with `getText(cells)` for each of `columns`.
function appendRow(section, columns, getText) {
  const row = section.appendChild(document.createElement("tr"))
  for (const { cells, kind, name } of columns) {
    const cell = Object.assign(row.insertCell(), { className: kind, dir: kind === "number" ? "ltr" : "auto" })
    cell.dataset.name = name
    // A break opportunity would override the `white-space: nowrap` of other cells.
    cell.append(...(kind === "long" ? createWrappingNodes(getText(cells)) : [getText(cells)]))
  }
  return row
}

// Reserve the column widths and the height of `rowCount` rows that are not built yet.
function appendPlaceholder(table, columns, rowCount) {
  const footer = Object.assign(table.createTFoot(), { ariaHidden: true })
  appendRow(footer, columns, cells => cells.reduce((longest, text) => (text.length > longest.length ? text : longest)))
  footer.insertRow().style.height = `${rowCount * MIN_ROW_HEIGHT_PX}px`
}

export default function ({ data, parentElement, setTriggerValue }) {
  const previousFrame = parentElement.querySelector(".rows")
  // Reading `scrollTop` forces a layout of the page.
  const scrollTop = previousFrame?.hasScrolled ? previousFrame.scrollTop : 0
  const focusedIndex = parentElement.activeElement?.sectionRowIndex
  previousFrame?.remove()
  const frame = Object.assign(document.createElement("div"), { className: "rows" })
  const table = frame.appendChild(document.createElement("table"))
  const [head, body] = [table.createTHead().insertRow(), table.createTBody()]
  const rowCount = data.columns[0].cells.length
  frame.style.maxHeight = `${data.height}px`
  table.classList.toggle("pinned", data.pinsFirstColumn)
  table.role = "grid"
  table.ariaLabel = "Rows to open; use the arrow keys and Enter"
  table.ariaRowCount = rowCount + 1

  for (const { name, kind, help } of data.columns) {
    const heading = Object.assign(document.createElement("th"), { scope: "col", className: kind, title: help })
    heading.append(...createWrappingNodes(name))
    head.append(heading)
  }

  function buildRows(endPosition) {
    table.deleteTFoot()
    for (let position = body.rows.length; position < endPosition; position++) {
      const row = appendRow(body, data.columns, cells => cells[position])
      row.ariaSelected = position === data.marked
      // One tab stop for the whole table.
      row.tabIndex = position === (data.marked ?? 0) ? 0 : -1
      row.onclick = () => setTriggerValue("clicked", { position })
      row.onkeydown = event => {
        buildRows(rowCount)
        const next = body.rows[position + { ArrowDown: 1, ArrowUp: -1 }[event.key]]
        if (next) next.focus()
        else if (event.key === "Enter" || event.key === " ") row.click()
        else return
        event.preventDefault()
      }
    }
    if (endPosition < rowCount) appendPlaceholder(table, data.columns, rowCount - endPosition)
  }

  // Laying out every row is most of a repaint, so those below the frame wait for a scroll or a key.
  const visibleRowCount = Math.ceil(data.height / MIN_ROW_HEIGHT_PX)
  const needsAllRows = scrollTop > 0 || Math.max(data.marked ?? 0, focusedIndex ?? 0) >= visibleRowCount
  buildRows(needsAllRows ? rowCount : Math.min(rowCount, visibleRowCount))
  frame.onscroll = () => {
    frame.hasScrolled = true
    buildRows(rowCount)
  }
  parentElement.append(frame)
  if (scrollTop) {
    Object.assign(frame, { scrollTop, hasScrolled: true })
  } else if (!previousFrame && data.marked) {
    frame.scrollTop = body.rows[data.marked].offsetTop - Math.max(data.height / 2, head.offsetHeight)
  }
  body.rows[focusedIndex]?.focus({ preventScroll: true })
}
