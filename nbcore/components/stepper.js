// Steps through an explanation. Python precomputes every number; this only renders.

function createElement(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className })
  node.append(...children)
  return node
}

function createSvgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value)
  node.append(...children)
  return node
}

function createFormula({ numerator, denominator, power, result }) {
  const body = denominator
    ? createElement("span", "fraction", createElement("span", "", numerator), createElement("span", "", denominator))
    : numerator
  const raised = (power ?? 1) !== 1 ? ["(", body, ")", createElement("sup", "", power)] : [body]
  return createElement("div", "working", ...raised, createElement("b", "", numerator ? `= ${result}` : result))
}

function createGaussianPlot(lines, classes) {
  const value = lines[0].gaussian[0]
  const low = Math.min(value, ...lines.map(({ gaussian }) => gaussian[1] - 3.2 * gaussian[2]))
  const high = Math.max(value, ...lines.map(({ gaussian }) => gaussian[1] + 3.2 * gaussian[2]))
  const minStd = Math.min(...lines.map(({ gaussian }) => gaussian[2]))
  const x = xValue => 30 + (540 * (xValue - low)) / (high - low)
  const y = (xValue, mean, std) => 78 - ((72 * minStd) / std) * Math.exp(-(((xValue - mean) / std) ** 2) / 2)
  const picture = createSvgElement("svg", {
    viewBox: "0 0 600 96",
    role: "img",
    "aria-label": "The value on each class's bell",
  })
  lines.forEach(({ gaussian: [, mean, std] }, index) => {
    const points = Array.from({ length: 65 }, (_, step) => mean + (step / 10 - 3.2) * std)
    const { color } = classes[index]
    picture.append(
      createSvgElement("polyline", {
        points: points.map(xValue => [x(xValue), y(xValue, mean, std)]).join(" "),
        stroke: color,
        fill: color,
      }),
      createSvgElement("circle", { cx: x(value), cy: y(value, mean, std), r: 4, fill: color }),
    )
  })
  picture.append(
    createSvgElement("path", { d: `M0 78H600M${x(value)} 0V82` }),
    createSvgElement("text", { x: x(value), y: 94 }, String(Number(value.toPrecision(6)))),
  )
  return picture
}

function createLayout(parentElement) {
  const button = label => Object.assign(createElement("button", label.toLowerCase(), label), { type: "button" })
  const title = Object.assign(createElement("div", "title"), { ariaLive: "polite" })
  const root = createElement("div", "root", createElement("div", "bar", title, ...["Back", "Next", "Play"].map(button)))
  root.append(createElement("p", "note"), createElement("div", "picture"), createElement("div", "lines"))
  parentElement.append(root)
  return root
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".root") ?? createLayout(parentElement)
  const getPart = name => root.querySelector(`.${name}`)
  const { steps, classes } = data
  const lastIndex = steps.length - 1
  root.style.fontSize = `${data.size}rem`

  function showStep(position) {
    root.position = Math.max(0, Math.min(position, lastIndex))
    const { title, note, lines } = steps[root.position]
    const previousLines = steps[root.position - 1]?.lines
    getPart("title").replaceChildren(
      createElement("small", "", `Step ${root.position + 1} of ${lastIndex + 1}`),
      createElement("bdi", "", title),
    )
    getPart("note").textContent = note
    getPart("back").ariaDisabled = root.position === 0
    getPart("next").ariaDisabled = root.position === lastIndex
    getPart("picture").replaceChildren(...(lines[0].gaussian ? [createGaussianPlot(lines, classes)] : []))
    getPart("lines").replaceChildren(
      ...["Class", "Multiply by", "Running product", "Belief"].map(name => createElement("div", "head", name)),
      ...lines.flatMap((line, index) => {
        const { name, color } = classes[index]
        const [fill, before] = [createElement("i", "fill"), previousLines?.[index]]
        fill.style.cssText = `width:${100 * line.posterior}%;background:${color}`
        if (before)
          fill.animate({ width: [`${100 * before.posterior}%`, fill.style.width] }, { duration: 350, easing: "ease" })
        const classLabel = createElement(
          "div",
          "who",
          createElement("bdi", "", name),
          createElement("small", "", line.count),
        )
        classLabel.style.borderColor = color
        const change = createElement(
          "span",
          "",
          before ? `${before.posterior_text} → ` : "",
          createElement("b", "", line.posterior_text),
        )
        const track = createElement("span", "track", fill)
        const belief = createElement("div", "belief", change, track)
        if (line.threshold !== null) {
          track.classList.add("thresholded")
          track.style.setProperty("--threshold", `${100 * line.threshold}%`)
          belief.append(createElement("small", "", line.threshold_text))
        }
        return [
          classLabel,
          createFormula(line),
          createElement("div", "product", line.product),
          belief,
        ]
      }),
    )
    if (root.position === lastIndex) pause()
  }

  function pause() {
    root.timer = clearInterval(root.timer)
    getPart("play").textContent = "Play"
  }

  getPart("back").onclick = () => (pause(), showStep(root.position - 1))
  getPart("next").onclick = () => (pause(), showStep(root.position + 1))
  getPart("play").onclick = () => {
    if (root.timer) return pause()
    root.timer = setInterval(() => showStep(root.position + 1), 1600)
    getPart("play").textContent = "Pause"
    showStep(root.position === lastIndex ? 0 : root.position + 1)
  }

  // A new alpha keeps the step index; a new message resets it to `data.start`.
  const stepsKey = JSON.stringify(steps.map(step => step.title))
  pause()
  showStep(stepsKey === root.stepsKey ? root.position : (data.start ?? 0))
  root.stepsKey = stepsKey
  return pause
}
