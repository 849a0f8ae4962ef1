// One Plotly chart, kept for as long as its key is on the page.

// Below this width in pixels, fonts shrink to enlarge the plot area, and `layout.meta.narrow` overrides the layout.
const NARROW_WIDTH_PX = 440
const measureContext = document.createElement("canvas").getContext("2d")
// Plotly's outline of each symbol, by marker radius, relative to its center.
const MARKER_PATHS = {
  circle: r => `m${r},0a${r},${r} 0 1,1 -${2 * r},0a${r},${r} 0 1,1 ${2 * r},0z`,
  diamond: r => `m${1.3 * r},0l-${1.3 * r},${1.3 * r}l-${1.3 * r},-${1.3 * r}l${1.3 * r},-${1.3 * r}z`,
}

function loadPlotly(src) {
  return (window.nbPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src, onload: () => resolve(window.Plotly) })
    script.onerror = () => (
      delete window.nbPlotly,
      reject(new Error("The chart could not be loaded; reload the page."))
    )
    document.head.append(script)
  }))
}

function mountPlot(parent) {
  const plot = parent.appendChild(Object.assign(document.createElement("div"), { className: "nb-chart" }))
  // The sidebar changes a chart's width without changing the window's.
  const observer = new ResizeObserver(() => {
    if (plot.isConnected) return drawPlot(plot)
    observer.disconnect()
    window.Plotly?.purge(plot)
  })
  observer.observe(plot)
  // Content that appears above a chart changes the height that is left for it.
  const page = plot.closest("[data-testid=stMainBlockContainer]")
  if (page) observer.observe(page)
  // The style sheet turns a change of theme into this event.
  plot.ontransitionend = () => drawPlot(plot)
  return plot
}

function shrinkFont(key, value) {
  return key.endsWith("font") && value.size > 11 ? { ...value, size: Math.max(11, 0.8 * value.size) } : value
}

function measureTextWidth(label, size, family) {
  measureContext.font = `${label.includes("<b>") ? "bold" : ""} ${size}px ${family}`
  const lines = label.replace(/<\/?b>/g, "").replace(/&#?\w+;/g, "%").split("<br>")
  return Math.max(...lines.map(line => measureContext.measureText(line).width))
}

// Reserve margins for axis labels. If they are too small, Plotly's automargin draws the whole chart twice.
function reserveMargins(layout) {
  for (const name of ["xaxis", "yaxis", "yaxis2"]) {
    const axis = layout[name]
    if (!axis?.automargin || axis.anchor === "x2") continue
    const { title, tickfont, ticklabelstandoff } = axis
    const labels = axis.showticklabels === false ? [] : (axis.ticktext ?? ["100%"])
    const measureTextHeight = (label, size) => 1.3 * size * label.split("<br>").length
    const measureExtent = label =>
      (name === "xaxis" ? measureTextHeight : measureTextWidth)(label, tickfont.size, layout.font.family)
    const ticks = Math.max(0, ...labels.map(measureExtent)) + ticklabelstandoff + (axis.ticks ? 7 : 0)
    const side = axis.side ?? (name === "xaxis" ? "bottom" : "left")
    layout.margin[side[0]] = Math.ceil(
      14 + ticks + (title?.text ? title.standoff + measureTextHeight(title.text, title.font.size) : 0),
    )
    // These labels are all known and never rotate. Automargin would draw again whenever their width changes.
    if (name !== "xaxis" && axis.ticktext) axis.automargin = false
  }
}

// Return the height from the top of `plot` to the bottom of the window, when the page is not scrolled,
// less its bottom scroll margin.
function measureAvailableHeight(plot) {
  const scrollTop = plot.closest("[data-testid=stMain]")?.scrollTop ?? 0
  const margin = parseFloat(getComputedStyle(plot).scrollMarginBottom)
  return Math.round(innerHeight - plot.getBoundingClientRect().top - scrollTop - margin)
}

function createSvgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const name in attributes) element.setAttribute(name, attributes[name])
  return element
}

// Draw the markers of each trace with `meta.hasPlainMarkers`, for which Plotly handles only hover and clicks.
// Plotly parses each marker's colors several times in every draw.
function drawPlainMarkers(plot) {
  plot.querySelectorAll(".plain-markers").forEach(group => group.remove())
  const { xaxis, yaxis } = plot._fullLayout
  for (const { meta, visible, uid, index, x, y } of plot._fullData) {
    if (!meta?.hasPlainMarkers || visible !== true) continue
    const { symbol, size, color, line } = plot.data[index].marker
    const outline = MARKER_PATHS[symbol](size / 2)
    const group = createSvgElement("g", { class: "plain-markers", stroke: line.color, "stroke-width": line.width })
    color.forEach((fill, pointIndex) => {
      const d = `M${xaxis.c2p(x[pointIndex])},${yaxis.c2p(y[pointIndex])}${outline}`
      group.append(createSvgElement("path", { d, fill }))
    })
    plot.querySelector(`.trace${uid}`).append(group)
  }
}

async function drawPlot(plot) {
  const Plotly = await loadPlotly(plot.payload.script)
  const { figure, config } = plot.payload
  const style = getComputedStyle(plot)
  const [color, family, width] = [style.color, style.fontFamily, plot.clientWidth]
  const isNarrow = width < NARROW_WIDTH_PX
  const { minHeight, height } = plot.payload
  const fittedHeight = minHeight && !isNarrow && Math.min(height, Math.max(minHeight, measureAvailableHeight(plot)))
  const renderKey = [figure, color, width, fittedHeight].join()
  if (!width || plot.renderedKey === renderKey) return
  const { data, layout } = JSON.parse(figure, isNarrow ? shrinkFont : undefined)
  if (isNarrow) Object.assign(layout, layout.meta?.narrow)
  if (fittedHeight) layout.height = fittedHeight
  const hoverlabel = {
    bgcolor: color,
    font: { color: style.getPropertyValue("--st-background-color"), family, size: 14 },
  }
  Object.assign(layout, { width, hoverlabel, font: { ...layout.font, color, family } })
  // A 3-D scene is scaled to its height, so a narrow container would clip it.
  if (layout.scene) layout.height = Math.min(layout.height, 0.8 * width)
  plot.style.height = `${layout.height}px`
  reserveMargins(layout)
  for (const trace of data) if (trace.meta?.hasPlainMarkers) trace.mode = "none"
  plot.renderedKey = renderKey
  await Plotly.react(plot, data, layout, { ...config, responsive: false, showAxisDragHandles: false })
  if (plot.hasListeners) return
  plot.hasListeners = true
  drawPlainMarkers(plot)
  plot.on("plotly_afterplot", () => drawPlainMarkers(plot))
  plot.on("plotly_click", ({ points: [point] }) => plot.report(point))
}

export default function ({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".nb-chart") ?? mountPlot(parentElement)
  plot.payload = data
  plot.style.height ||= `${data.height}px`
  plot.classList.toggle("clickable", data.clickable)
  plot.report = ({ x, y, customdata, data: trace }) =>
    data.clickable && setTriggerValue("clicked", { x, y, row: trace.type === "heatmap" ? null : customdata })
  drawPlot(plot)
}
