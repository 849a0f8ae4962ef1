// Element construction. Users' text only ever goes in as text nodes or property values.

export const getElement = id => document.getElementById(id)

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

export function createClassLabel({ name, color }) {
  return createElement("bdi", { className: "class-label", style: `--class:${color}` }, name)
}

// Mounts one of the dashboard's components in the element `name`. Returns a function that renders its data.
export function mountComponent(name, render, setTriggerValue = () => {}) {
  const parentElement = getElement(name).attachShadow({ mode: "open" })
  parentElement.append(getElement(`${name}-style`).content)
  return data => render({ data, parentElement, setTriggerValue })
}
