// Keeps the tab's token and backups in sessionStorage, which survives a reload and which no other tab can read.

const EDIT_BUTTON_SELECTOR = '[class*="st-key-edit-"] button'
const MIN_CLICK_INTERVAL_MS = 350

// Streamlit may load this module more than once in a page.
const state = (window.nbTab ??= createState())

function createState() {
  const newState = { stored: {}, hasConnected: false }
  try {
    newState.stored = JSON.parse(sessionStorage.getItem("nbexplain")) ?? {}
  } catch {
    // The browser blocks storage. `stored` still survives a lost connection.
  }
  suppressDoubleClicks()
  closeDrawerOnNavigation()
  return newState
}

function storeValues(values) {
  state.stored = values
  try {
    sessionStorage.setItem("nbexplain", JSON.stringify(values))
  } catch {
    // Storage is blocked, or the backups exceed its quota.
  }
}

// An edit changes the page at once, so the second click would repeat it, revert it or hit the next row's button.
function suppressDoubleClicks() {
  let editTime
  function handleClick(event) {
    const isSecondClick = event.detail === 2 || event.timeStamp - editTime < MIN_CLICK_INTERVAL_MS
    if (editTime !== undefined && isSecondClick && event.target.closest("[data-testid=stButton]")) {
      event.stopPropagation()
    } else {
      editTime = event.target.closest(EDIT_BUTTON_SELECTOR) ? event.timeStamp : undefined
    }
  }
  addEventListener("click", handleClick, { capture: true })
}

// On a narrow screen the navigation is in the sidebar, which would stay open over the new page.
function closeDrawerOnNavigation() {
  addEventListener("click", event => {
    if (!event.target.closest("[data-testid=stSidebarNavLink]")) return
    document.querySelector("[data-testid=stSidebarCollapseButton] [aria-expanded=true]")?.click()
  })
}

export default function ({ data, setTriggerValue }) {
  if (data.token) {
    state.hasConnected = true
    storeValues({ token: data.token, backups: data.backups })
  } else if (data.request !== state.answeredRequest) {
    state.answeredRequest = data.request
    const isLink = !state.hasConnected && performance.getEntriesByType("navigation")[0]?.type === "navigate"
    setTriggerValue("response", { ...state.stored, query: location.search.slice(1), isLink })
  }
}
