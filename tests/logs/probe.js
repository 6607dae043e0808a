// Appended to a report: works its controls, and leaves what it saw in the page's title.
const table = document.querySelector("#behaviours table");
const column = (index) =>
  [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => row.cells[index].textContent);
const seen = { hacked: window.hacked ?? false };

table.tHead.rows[0].cells[3].click();
seen.descending = column(3);
table.tHead.rows[0].cells[3].click();
seen.ascending = column(3);

const filter = document.querySelector("#behaviours input");
filter.value = "APP1 write";
filter.dispatchEvent(new Event("input"));
seen.filtered = column(0);

const paper = () => getComputedStyle(document.body).backgroundColor;
seen.papers = [paper()];
document.getElementById("theme").click();
seen.papers.push(paper());

const firstTime = () => document.querySelector("time").textContent;
seen.times = [firstTime()];
document.getElementById("zone").value = "Asia/Tokyo";
document.getElementById("zone").dispatchEvent(new Event("change"));
seen.times.push(firstTime());

const last = [...table.querySelectorAll("a")].find((link) => !document.querySelector(link.hash).checkVisibility());
last.click();
seen.opened = document.querySelector(last.hash).checkVisibility();
seen.tooltips = document.querySelectorAll("svg circle > title").length;
seen.overflow = document.documentElement.scrollWidth > innerWidth;
document.title = encodeURIComponent(JSON.stringify(seen));
