"use strict";

const root = document.documentElement;
root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.getElementById("theme").onclick = () => root.classList.toggle("dark");

const zone = document.getElementById("zone");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const name of new Set(["UTC", ownZone, ...Intl.supportedValuesOf("timeZone")])) {
  if (name !== zone.options[0].value) zone.add(new Option(name));
}
function showTimes() {
  // Swedish dates have the ISO order.
  const format = new Intl.DateTimeFormat("sv-SE", {
    timeZone: zone.value || "UTC", dateStyle: "short", timeStyle: "short",
  });
  for (const time of document.querySelectorAll("[data-seconds]")) {
    const when = format.format(1000 * time.dataset.seconds);
    time.textContent = time.textContent.replace(/^[\d-]{10}( \d\d:\d\d)?/, (old) => when.slice(0, old.length));
  }
}
zone.addEventListener("change", showTimes);
// After Back, the browser restores the menu without an event, and only after the page is shown.
addEventListener("pageshow", () => setTimeout(() => zone.selectedIndex && showTimes()));

// Paper has no folds and no dark theme.
let wasDark, folded;
addEventListener("beforeprint", () => {
  wasDark = root.classList.contains("dark");
  root.classList.remove("dark");
  folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  root.classList.toggle("dark", wasDark);
  for (const details of folded) details.open = false;
});

// A link to a figure opens the fold that it lies in.
addEventListener("click", (event) => {
  const target = document.getElementById(event.target.closest("a")?.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
});

function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
  const cellOf = (row) => row.cells[heading.cellIndex];
  const valueOf = (row) => parseFloat(cellOf(row).dataset.value);
  const compare = heading.classList.contains("number")
    ? (a, b) => isNaN(valueOf(a)) - isNaN(valueOf(b)) || sign * (valueOf(a) - valueOf(b))
    : (a, b) => sign * cellOf(a).textContent.localeCompare(cellOf(b).textContent);
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(table, heading);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(table, heading);
  }
}
