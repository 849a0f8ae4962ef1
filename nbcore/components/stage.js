// Shows one of several frames that Python has drawn. The slider picks a frame here, so the picture follows the drag.

// Patch existing nodes instead of replacing them, so that CSS transitions run and the focus is kept.
function patchChildren(node, target) {
  const children = [...target.childNodes]
  while (node.childNodes.length > children.length) node.lastChild.remove()
  children.forEach((child, index) => {
    const existing = node.childNodes[index]
    if (!existing) node.append(child)
    else if (existing.nodeName !== child.nodeName) existing.replaceWith(child)
    else if (child.nodeType === Node.TEXT_NODE) existing.data = child.data
    else {
      for (const name of existing.getAttributeNames()) if (!child.hasAttribute(name)) existing.removeAttribute(name)
      for (const { name, value } of child.attributes) existing.setAttribute(name, value)
      patchChildren(existing, child)
    }
  })
}

function createStage(parent, data) {
  const stage = parent.appendChild(document.createElement("section"))
  stage.innerHTML = `<div class="frame"></div>
    <label class="control"><span></span><input type="range" min="0"><b aria-hidden="true"></b></label>`
  stage.querySelector(".control").hidden = !data.label
  stage.querySelector(".control span").textContent = data.label
  Object.assign(stage.querySelector("input"), { max: data.frames.length - 1, value: data.start })
  // On a phone, Next is far below the start of the screen that it opens.
  if (parent.host.closest(".st-key-lesson")) parent.host.closest("[data-testid=stMain]").scrollTo(0, 0)
  return stage
}

export default function ({ parentElement, data, setTriggerValue }) {
  const stage = parentElement.querySelector("section") ?? createStage(parentElement, data)
  const slider = stage.querySelector(".control input")

  function renderFrame() {
    const frame = document.createElement("template")
    frame.innerHTML = data.frames[slider.value]
    patchChildren(stage.querySelector(".frame"), frame.content)
    stage.classList.toggle("veiled", data.veiled && !stage.dataset.moved)
    stage.querySelector(".control b").textContent = data.stops[slider.value]
    slider.setAttribute("aria-valuetext", data.stops[slider.value])
  }

  slider.oninput = () => {
    stage.dataset.moved = true
    renderFrame()
  }
  // All presses so far are sent each time, because Streamlit keeps only the last of several quick ones.
  stage.presses ??= []
  stage.visit ??= Math.random()
  stage.onclick = event => {
    const button = event.target.closest("[data-press]")
    if (!button) return
    stage.presses.push(button.dataset.press)
    setTriggerValue("pressed", { visit: stage.visit, presses: [...stage.presses] })
  }
  renderFrame()
}
