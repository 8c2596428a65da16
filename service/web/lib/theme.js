// Light or dark: the system's choice until the user makes one.

const KEY = "pmudb-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** @param {HTMLElement} button that switches it */
export function startTheme(button) {
  const { dataset } = document.documentElement;
  const apply = () => {
    dataset.theme = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
    button.textContent = dataset.theme === "dark" ? "Light" : "Dark";
    button.setAttribute("aria-label", `Switch to the ${button.textContent.toLowerCase()} theme`);
    dispatchEvent(new Event("themechange"));
  };
  button.addEventListener("click", () => {
    localStorage.setItem(KEY, dataset.theme === "dark" ? "light" : "dark");
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

/**
 * A colour of the style sheet, for drawing on a canvas.
 * @param {string} name
 */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
