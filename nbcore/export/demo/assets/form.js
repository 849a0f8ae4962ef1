// The inputs of one example: the message, and a field for each column.

import { createElement, getElement } from "./dom.js"

const collator = new Intl.Collator("en", { numeric: true })

function createControl({ kind, likelihood }) {
  if (kind === "number") return createElement("input", { type: "number", step: "any", placeholder: "left out" })
  const options = likelihood.terms.toSorted(collator.compare).map(value => new Option(value, value))
  return createElement("select", {}, new Option("(left out)", ""), ...options)
}

export class ExampleForm {
  constructor(columns, onInput) {
    this.messageBox = getElement("message-box")
    this.controls = new Map(columns.map(column => [column.key, createControl(column)]))
    const fields = columns.map(({ key, name }) => {
      const control = Object.assign(this.controls.get(key), { name: key })
      return createElement("label", {}, createElement("bdi", { title: name }, name), control)
    })
    getElement("fields")?.append(...fields)
    for (const input of [this.messageBox, getElement("fields")]) input?.addEventListener("input", onInput)
  }

  getExample() {
    const readControl = control => (control.type === "number" ? control.valueAsNumber : control.value)
    const values = new Map(Array.from(this.controls, ([key, control]) => [key, readControl(control)]))
    return { message: this.messageBox?.value ?? "", values }
  }

  // `values` holds [column key, value] pairs.
  setValues(values) {
    for (const [key, value] of values) {
      const control = this.controls.get(key)
      if (control) control.value = value
      // A menu without the value would show no option at all.
      if (control?.selectedIndex === -1) control.selectedIndex = 0
    }
  }

  setExample({ message, values }) {
    if (this.messageBox) this.messageBox.value = message
    for (const control of this.controls.values()) control.value = ""
    this.setValues(values)
  }
}
