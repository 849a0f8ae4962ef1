// Keeps the link's parameters in the address bar, and leaves any others as they are.
let urlState

function applyUrlState(address, { names, parameters } = urlState) {
  const url = new URL(address, location.href)
  for (const name of names) url.searchParams.delete(name)
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value)
  return url.href
}

function replaceAddress(targetUrl) {
  if (targetUrl !== location.href) history.replaceState(history.state, "", targetUrl)
}

const syncAddressBar = () => replaceAddress(applyUrlState(location.href))

export default function ({ data }) {
  // One page's parameters, such as its view, do not follow the user to the next page.
  if (data.isPageScope) return replaceAddress(applyUrlState(location.href, data))
  urlState = data
  syncAddressBar()
  // Streamlit writes a bare address whenever the page changes.
  history.pushState = (state, title, address) => {
    const targetUrl = applyUrlState(address)
    if (targetUrl !== location.href) History.prototype.pushState.call(history, state, title, targetUrl)
  }
  addEventListener("popstate", syncAddressBar)
  return () => removeEventListener("popstate", syncAddressBar)
}
