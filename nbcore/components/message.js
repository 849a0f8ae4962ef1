// The highlighted message. Users' text only ever goes in as text nodes.

// In log odds. Python clips an infinite contribution to a value above MAX_FINITE.
const MIN_TINT_SCALE = 2.5
const MAX_FINITE = 1e4

function createElement(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className })
  node.append(...children)
  return node
}

export default function ({ data, parentElement, setTriggerValue }) {
  const focused = parentElement.activeElement?.dataset.position
  parentElement.querySelector(".root")?.remove()
  const tip = createElement("div", "tip")
  const text = Object.assign(createElement("div", "text"), { dir: "auto" })
  text.style.fontSize = `${data.size}rem`
  const getFavoredClass = contribution => data.classes[contribution < 0 ? 1 : 0]
  const words = []
  // Character n-grams make every contribution large, so the tint is then relative to the largest finite one.
  const magnitudes = data.segments.map(segment => Math.abs(segment.contribution)).filter(value => value < MAX_FINITE)
  const tintScale = Math.max(MIN_TINT_SCALE, Math.max(...magnitudes) / 3)

  for (const segment of data.segments) {
    if (typeof segment === "string") {
      text.append(segment)
      continue
    }
    const word = createElement("span", `word ${segment.state} ${segment.contribution < 0 ? "against" : "for"}`)
    const opacity = 55 * Math.tanh(Math.abs(segment.contribution) / tintScale)
    const tint = createElement("span", "", segment.text)
    tint.style.background = `color-mix(in srgb, ${getFavoredClass(segment.contribution).color} ${opacity}%, transparent)`
    word.append(tint)
    word.style.setProperty("--side", getFavoredClass(segment.contribution).color)
    word.dataset.position = words.length
    word.tabIndex = words.length ? -1 : 0
    word.role = data.clickable ? "button" : "img"
    word.ariaLabel = segment.tip || segment.word
    word.onpointerenter = word.onfocus = () => {
      const box = word.getBoundingClientRect()
      const frame = root.getBoundingClientRect()
      tip.textContent = segment.tip
      tip.hidden = !segment.tip
      tip.style.top = `${box.bottom - frame.top + 8}px`
      tip.style.left = "0"
      tip.style.left = `${Math.max(0, Math.min(box.left - frame.left, frame.width - tip.offsetWidth))}px`
    }
    word.onpointerleave = word.onblur = () => (tip.hidden = true)
    word.onclick = () => data.clickable && setTriggerValue("clicked", segment.word)
    // One tab stop for the whole message; the arrow keys move between its words.
    word.onkeydown = event => {
      const next = words[Number(word.dataset.position) + { ArrowRight: 1, ArrowLeft: -1 }[event.key]]
      if (next) next.focus()
      else if (event.key === "Enter" || event.key === " ") word.click()
      else return
      event.preventDefault()
    }
    // In a script without spaces, a gap shows where one word ends.
    word.classList.toggle("adjacent", words.length > 0 && !text.lastChild.data)
    words.push(word)
    text.append(word)
  }

  const createLegendEntry = (style, color, label) => {
    const sample = createElement("span", `word ${style}`, ...label)
    sample.style.setProperty("--side", color)
    return sample
  }
  const [predictedClass, contrastClass] = data.classes
  const legend = createElement(
    "div",
    "legend",
    createLegendEntry("known for", predictedClass.color, ["toward ", createElement("bdi", "", predictedClass.name)]),
    createLegendEntry("known against", contrastClass.color, ["toward ", createElement("bdi", "", contrastClass.name)]),
    createLegendEntry("unknown", "", ["unknown"]),
    createElement("span", "", `Stronger colour pulls harder. ${data.hint}`),
  )
  tip.hidden = true
  const root = createElement("div", `root ${data.clickable ? "clickable" : ""}`, text, legend, tip)
  parentElement.append(root)
  words[focused]?.focus()
}
