// The deck's bar and keys. It keeps its own slide index, so that quick presses all count before the server answers.

const INPUT_SELECTOR = "input, textarea, select, [contenteditable], [role=dialog], [role=menu], [aria-expanded=true]"

function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children)
  return node
}

function createToolbar(parentElement) {
  const button = (className, label, title) => createElement("button", { className, title, type: "button" }, label)
  const bar = createElement(
    "nav",
    { ariaLabel: "Slides" },
    createElement("span", { className: "caption" }),
    createElement("span", { className: "dots" }),
    button("previous", "← Previous", "Left arrow"),
    createElement("span", { className: "count" }),
    button("following", "Next slide →", "Right arrow"),
    button("screen", "Full screen", "F"),
  )
  parentElement.append(bar)
  return bar
}

// On the step-by-step slide, the arrows go through its steps first.
function advanceStepper(direction) {
  const hosts = document.querySelectorAll(".st-key-deck_stepper *")
  const button = [...hosts].find(host => host.shadowRoot)?.shadowRoot.querySelector(direction > 0 ? ".next" : ".back")
  if (!button || button.ariaDisabled === "true") return false
  button.click()
  return true
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen()
  else document.documentElement.requestFullscreen()
}

export default function ({ data, parentElement, setStateValue }) {
  const bar = parentElement.querySelector("nav") ?? createToolbar(parentElement)
  const getPart = name => bar.querySelector(`.${name}`)
  const lastIndex = data.topics.length - 1
  const deckId = JSON.stringify([data.dataset, data.topics])
  bar.slideIndex = Math.min(bar.dataset.of === deckId ? bar.slideIndex : data.index, lastIndex)
  bar.dataset.of = deckId

  function renderToolbar() {
    getPart("count").textContent = `${bar.slideIndex + 1} / ${lastIndex + 1}`
    getPart("previous").ariaDisabled = bar.slideIndex === 0
    getPart("following").ariaDisabled = bar.slideIndex === lastIndex
    for (const [index, dot] of [...getPart("dots").children].entries()) dot.ariaCurrent = index === bar.slideIndex
    const address = new URL(location.href)
    address.searchParams.set("slide", bar.slideIndex + 1)
    history.replaceState(history.state, "", address)
  }

  function goToSlide(index) {
    if (index < 0 || index > lastIndex || index === bar.slideIndex) return
    bar.slideIndex = index
    renderToolbar()
    setStateValue("turn", { index, at: Date.now() })
  }

  const step = direction =>
    (bar.slideIndex === data.index && advanceStepper(direction)) || goToSlide(bar.slideIndex + direction)
  const actions = {
    ArrowRight: () => step(1),
    PageDown: () => step(1),
    " ": () => step(1),
    ArrowLeft: () => step(-1),
    PageUp: () => step(-1),
    ArrowDown: () => goToSlide(bar.slideIndex + 1),
    ArrowUp: () => goToSlide(bar.slideIndex - 1),
    Home: () => goToSlide(0),
    End: () => goToSlide(lastIndex),
    f: toggleFullScreen,
  }

  function handleKeyDown(event) {
    const [target] = event.composedPath()
    // A control keeps its keys only if the user tabbed to it, not if a closing menu or dialog returned the focus to it.
    const wasTabbedTo = bar.isTabbing
    if (event.key !== "Shift") bar.isTabbing = event.key === "Tab"
    const isInHeader = target.closest?.("[data-testid=stHeader]")
    const isControlKey = isInHeader || (event.key === " " && target.closest?.("button, a"))
    const isTaken = target.closest?.(INPUT_SELECTOR) || (wasTabbedTo && isControlKey)
    if (!actions[event.key] || isTaken || event.altKey || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    if (isControlKey) {
      event.stopPropagation()
      target.blur()
    }
    actions[event.key]()
  }

  function updateScale() {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize)
    const scale = innerWidth <= 640 ? 0.6 : Math.round((20 * rem) / 16) / 20
    if (scale !== (bar.scale ?? 1)) setStateValue("scale", (bar.scale = scale))
    // The height beyond that of a 16:9 slide, in rem.
    const extraHeight = innerWidth < 900 ? 0 : Math.max(Math.floor(innerHeight / rem - 45), 0)
    if (extraHeight !== (bar.extraHeight ?? 0)) setStateValue("extra_height", (bar.extraHeight = extraHeight))
  }

  if (getPart("dots").children.length !== lastIndex + 1) {
    const dots = data.topics.map(topic => createElement("button", { title: topic, ariaLabel: topic, type: "button" }))
    getPart("dots").replaceChildren(...dots)
  }
  for (const [index, dot] of [...getPart("dots").children].entries()) dot.onclick = () => goToSlide(index)
  getPart("caption").textContent = data.caption
  getPart("previous").onclick = () => goToSlide(bar.slideIndex - 1)
  getPart("following").onclick = () => goToSlide(bar.slideIndex + 1)
  getPart("screen").onclick = toggleFullScreen
  renderToolbar()

  bar.abortController?.abort()
  const { signal } = (bar.abortController = new AbortController())
  addEventListener("keydown", handleKeyDown, { signal, capture: true })
  addEventListener("pointerdown", () => (bar.isTabbing = false), { signal, capture: true })
  addEventListener("resize", updateScale, { signal })
  const observer = new ResizeObserver(updateScale)
  observer.observe(bar)
  signal.onabort = () => observer.disconnect()
  return () => bar.abortController.abort()
}
