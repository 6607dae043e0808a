// One filter for a whole page, and figures that are drawn anew for it, for the zone and for the width.
//
// #owners lists each (user, application, mount). The filter picks owners. A table's row stays if the
// cells under headings with a data-role fit one of them; so does an element with the class "owned".
// A live figure holds JSON for each panel, whose rows are [owner, series, x, value, weight].
"use strict";
{
  const owners = [...document.getElementById("owners").content.children].map((item) => item.dataset);
  const ROLES = { user: "Users", app: "Applications", mount: "File systems" };
  const MOST_LEADS = 10, HEIGHT = 290, LEFT = 88, RIGHT = 20, BOTTOM = 46, LETTER = 6.8;
  const zone = document.getElementById("zone");
  const filter = Object.assign(document.createElement("select"), { id: "filter" });
  let chosen = owners.map(() => true);

  filter.add(new Option("everything", ""));
  for (const [role, label] of Object.entries(ROLES)) {
    const group = Object.assign(document.createElement("optgroup"), { label });
    const names = [...new Set(owners.map((owner) => owner[role]))].filter(Boolean);
    names.sort(new Intl.Collator("en", { numeric: true }).compare);
    for (const name of names) group.append(new Option(name, `${role}:${name}`));
    filter.add(group);
  }
  const label = document.createElement("label");
  label.append("Show ", filter);
  zone.parentNode.before(label);

  const rounded = (value, suffix = "") => (Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(3)) + suffix;
  const power = (value, base, most) => Math.min(Math.floor(Math.log(Math.max(Math.abs(value), 1)) / Math.log(base)), most);
  const scaled = (value, base, names) => rounded(value / base ** power(value, base, names.length - 1), names[power(value, base, names.length - 1)]);
  const FORMATS = {
    number: rounded,
    count: (value) => (value < 1e5 ? Math.round(value).toLocaleString("en") : scaled(value, 1000, ["", "k", "M", "G", "T"])),
    percent: (value) => rounded(value, "%"),
    rate: (value) => scaled(value, 1024, [" B/s", " KiB/s", " MiB/s", " GiB/s", " TiB/s"]),
    time: (seconds) => new Date(1000 * (seconds + offsetAt(seconds))).toISOString().slice(0, 16).replace("T", " "),
  };

  // A zone's offset is looked up once for each hour.
  let offsets, wallClock;
  function offsetAt(seconds) {
    const hour = 3600 * Math.floor(seconds / 3600);
    if (!offsets.has(hour)) offsets.set(hour, Date.parse(`${wallClock.format(1000 * hour).replace(" ", "T")}Z`) / 1000 - hour);
    return offsets.get(hour);
  }

  function groupsOf(rows, keyOf) {
    const groups = new Map();
    for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
    return [...groups.values()];
  }
  const sum = (rows, of = (row) => row.weight) => rows.reduce((total, row) => total + of(row), 0);
  function quantiles(rows, shares) {
    const all = sum(rows.sort((a, b) => a.y - b.y));
    return shares.map((share) => {
      let seen = 0;
      const at = rows.findIndex((row) => (seen += row.weight) >= share * all);
      return seen === share * all && rows[at + 1] ? (rows[at].y + rows[at + 1].y) / 2 : rows.at(at).y;
    });
  }
  const busiestApps = (rows, count, of) =>
    groupsOf(rows.filter((row) => row.app), (row) => row.app).sort((a, b) => sum(b, of) - sum(a, of)).slice(0, count).map(([row]) => row.app);

  function categorise(panel, rows) {
    const local = (row) => row.x + offsetAt(row.x);
    const apps = panel.by === "app" && busiestApps(rows, 6, (row) => row.x);
    const place = {
      weekday: (row) => (Math.floor(local(row) / 86400) + 3) % 7,
      hour: (row) => Math.floor((local(row) % 86400) / 10800),
      app: (row) => apps.indexOf(row.app),
    }[panel.by] ?? ((row) => row.x);
    const placed = rows.map((row) => ({ ...row, x: place(row) })).filter((row) => row.x >= 0);
    return { categories: apps || panel.categories, groups: groupsOf(placed, (row) => `${row.series} ${row.x}`) };
  }

  // Each gives the marks of a chart, and what else differs from its panel.
  const REDUCERS = {
    cdf(panel, rows) {
      const series = [], marks = [];
      for (const group of groupsOf(rows, (row) => row.series)) {
        const [median] = quantiles(group, [0.5]), all = sum(group);
        let seen = 0;
        series[group[0].series] = `${panel.series[group[0].series]}, median ${FORMATS[panel.x.unit](median)}`;
        for (const row of group) marks.push({ series: row.series, x: row.y, y: (100 * (seen += row.weight)) / all });
      }
      return { series, marks };
    },
    boxes(panel, rows) {
      const { categories, groups } = categorise(panel, rows);
      const box = (group, [y, ...spread]) => ({ ...group[0], y, spread, count: sum(group) });
      return { categories, marks: groups.map((group) => box(group, quantiles(group, [0.5, 0.05, 0.25, 0.75, 0.95]))) };
    },
    bars(panel, rows) {
      const { categories, groups } = categorise(panel, rows);
      return { categories, marks: groups.map((group) => ({ ...group[0], y: sum(group) })) };
    },
    medians(panel, rows) {
      const groups = groupsOf(rows, (row) => `${row.series} ${Math.floor(row.x / panel.step)}`);
      const dot = (group) => ({ ...group[0], x: sum(group, (row) => row.x) / group.length, y: quantiles(group, [0.5])[0], count: sum(group) });
      return { marks: groups.map(dot) };
    },
    load(panel, rows) {
      const apps = busiestApps(rows, 2, (row) => row.y), marks = [];
      [null, ...apps].forEach((app, series) => {
        const slots = groupsOf(rows.filter((row) => !app || row.app === app), (row) => row.x);
        const totals = new Map(slots.map((slot) => [slot[0].x, sum(slot, (row) => row.y)]));
        for (let x = panel.from; x <= panel.to && rows.length; x += panel.step) marks.push({ series, x, y: totals.get(x) ?? 0 });
      });
      return { series: ["all", ...apps], marks };
    },
  };

  function scaleOf(axis, values, from, to, fromZero) {
    const warp = axis.log ? Math.log10 : (value) => value;
    const warped = values.map(warp).filter(isFinite);
    let low = warped.reduce((a, b) => Math.min(a, b), warped[0] ?? 0), high = warped.reduce((a, b) => Math.max(a, b), low);
    const pinned = fromZero && !axis.log && low >= 0;
    low = pinned ? 0 : low;
    const least = axis.log ? 0.7 : axis.unit === "time" ? 3600 : Math.abs(high) / 5 || 1;
    const margin = Math.max((high - low) * 0.04, (least - (high - low)) / 2);
    [low, high] = [low - (pinned ? 0 : margin), high + margin];
    const at = (value) => from + (to - from) * Math.min(Math.max((warp(value) - low) / (high - low), 0), 1);
    return Object.assign(at, { axis, low, high });
  }

  function ticksOf({ axis, low, high }, most) {
    const series = (first, step) => Array.from({ length: Math.floor((high - first) / step) + 1 }, (_, i) => first + i * step);
    if (axis.log) {
      const powers = series(Math.floor(low), Math.ceil((high - low) / most));
      const factors = 3 * (high - low) < most ? [1, 2, 5] : [1];
      return powers.flatMap((p) => factors.map((f) => f * 10 ** p)).filter((v) => Math.log10(v) >= low && Math.log10(v) <= high);
    }
    const base = axis.unit === "rate" ? 1024 ** power((high - low) / most, 1024, 4) : 1;
    const steps = axis.unit === "time"
      ? [0.25, 1, 3, 6, 12, 24, 48, 72, 96, 168, 336, 720, 2160, 8760, 87600].map((hours) => 3600 * hours)
      : [1, 2, 5, 10].map((f) => f * base * 10 ** Math.floor(Math.log10((high - low) / most / base)));
    const step = Math.max(steps.find((step) => (high - low) / step <= most) ?? steps.at(-1), axis.unit === "count" ? 1 : 0);
    const shift = axis.unit === "time" ? offsetAt(low) : 0;
    return series(Math.ceil((low + shift) / step) * step - shift, step);
  }

  function add(parent, name, attributes, text) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text ?? "";
    return parent.appendChild(element);
  }

  // Returns where the plot may start.
  function drawLegend(svg, names, width) {
    let x = 8, y = 12;
    names.forEach((name, series) => {
      const text = name.slice(0, Math.floor((width - 30) / LETTER)), length = 26 + LETTER * text.length;
      if (x + length > width) [x, y] = [8, y + 15];
      add(svg, "circle", { class: `s${series}`, cx: x + 5, cy: y, r: 5 });
      add(svg, "text", { class: "start", x: x + 14, y: y + 4 }, text);
      x += length;
    });
    return y + 16;
  }

  function drawAxes(svg, chart, x, y, width, top) {
    const bottom = HEIGHT - BOTTOM, room = width - LEFT - RIGHT, timed = chart.x.unit === "time";
    for (const tick of ticksOf(y, 6)) {
      add(svg, "path", { class: "grid", d: `M${LEFT} ${y(tick)}h${room}` });
      add(svg, "text", { class: "end", x: LEFT - 6, y: y(tick) + 4 }, FORMATS[chart.y.unit](+tick.toPrecision(12)));
    }
    const letters = timed && x.high - x.low > 4 * 86400 ? 10 : 16;
    const most = Math.min(Math.max(2, room / (timed ? 7.6 * letters : 60)), letters === 10 ? (x.high - x.low) / 86400 : 99);
    for (const tick of chart.categories ? [] : ticksOf(x, most)) {
      const text = String(FORMATS[chart.x.unit](+tick.toPrecision(12))).slice(0, letters);
      add(svg, "path", { class: "grid", d: `M${x(tick)} ${top}V${bottom}` });
      if (x(tick) + (LETTER * text.length) / 2 <= width) add(svg, "text", { x: x(tick), y: bottom + 16 }, text);
    }
    const fits = Math.floor(room / chart.categories?.length / LETTER);
    const staggered = chart.categories?.some((name) => name.length > fits);
    chart.categories?.forEach((name, i) =>
      add(svg, "text", { x: x(i), y: bottom + (staggered ? 12 + (i % 2) * 13 : 16) }, name.slice(0, 2 * fits - 1)));
    add(svg, "text", { class: "axis", x: width / 2, y: HEIGHT - 4 }, chart.x.title);
    add(svg, "text", { class: "axis", transform: "rotate(-90)", x: -(top + bottom) / 2, y: 11 }, chart.y.title);
  }

  function drawMark(svg, chart, mark, x, y) {
    const wide = Math.min((x(1) - x(0)) * 0.38, 34), left = x(mark.x) + (mark.series - 1) * wide + 1, w = wide - 2;
    const [least, lower, upper, most] = mark.spread?.map(y) ?? [];
    const show = FORMATS[chart.y.unit], style = `s${mark.series}`;
    const shape = {
      bars: () => add(svg, "path", { class: `${style} bar`, d: `M${left} ${y(0)}V${y(mark.y)}h${w}V${y(0)}` }),
      boxes: () => add(svg, "path", {
        class: `${style} box`,
        d: `M${left} ${lower}V${upper}h${w}V${lower}zM${left} ${y(mark.y)}h${w}M${left + w / 2} ${least}V${lower}M${left + w / 2} ${upper}V${most}`,
      }),
      medians: () => add(svg, "circle", { class: style, cx: x(mark.x), cy: y(mark.y), r: 2.5 }),
    }[chart.reduce]?.() ?? add(svg, "circle", { class: `${style} spot`, cx: x(mark.x), cy: y(mark.y), r: 5 });
    const quartiles = mark.spread ? `, quartiles ${show(mark.spread[1])} to ${show(mark.spread[2])}` : "";
    const count = mark.count > 1 ? ` (n = ${Math.round(mark.count)})` : "";
    add(shape, "title", {}, `${chart.categories?.[mark.x] ?? FORMATS[chart.x.unit](mark.x)}: ${show(mark.y)}${quartiles}${count}`);
  }

  function drawPanel(parent, panel, width, title) {
    const rows = panel.rows.filter(([owner]) => chosen[owner])
      .map(([owner, series, x, y, weight = 1]) => ({ app: owners[owner].app, series, x, y, weight }));
    const chart = { ...panel, categories: null, ...REDUCERS[panel.reduce](panel, rows) };
    const height = chart.marks.length ? HEIGHT : 40;
    const svg = add(parent, "svg", { class: "chart", role: "img", "aria-label": title, width, height, viewBox: `0 0 ${width} ${height}` });
    if (!chart.marks.length) return add(svg, "text", { x: width / 2, y: 24 }, filter.value ? "Nothing here fits the filter" : "Too few runs for this figure");
    const top = drawLegend(svg, chart.series, width), count = chart.categories?.length;
    const x = count ? (i) => LEFT + ((width - LEFT - RIGHT) * (i + 0.5)) / count
      : scaleOf(chart.x, chart.marks.map((mark) => mark.x), LEFT, width - RIGHT, false);
    const y = scaleOf(chart.y, chart.marks.flatMap((mark) => [mark.y, ...(mark.spread ?? [])]), HEIGHT - BOTTOM, top, true);
    for (const [from, to, ...hit] of panel.bands ?? []) {
      if (hit.some((owner) => chosen[owner])) add(svg, "path", { class: "band", d: `M${x(from)} ${top}H${x(to) + 1}V${HEIGHT - BOTTOM}H${x(from)}` });
    }
    drawAxes(svg, chart, x, y, width, top);
    for (const line of ["cdf", "load"].includes(chart.reduce) ? groupsOf(chart.marks, (mark) => mark.series) : []) {
      const steps = line.map((mark) => `H${x(mark.x).toFixed(1)}V${y(mark.y).toFixed(1)}`).join("");
      add(svg, "path", { class: `s${line[0].series} line`, d: `M${x(line[0].x)} ${y(chart.reduce === "cdf" ? 0 : line[0].y)}${steps}` });
    }
    const stride = chart.reduce === "cdf" ? Math.ceil(chart.marks.length / 300) : 1;
    chart.marks.forEach((mark, i) => i % stride || drawMark(svg, chart, mark, x, y));
  }

  const figures = [...document.querySelectorAll("figure > script")].map((data) => {
    const box = Object.assign(document.createElement("div"), { className: "panels" });
    const still = data.parentNode.querySelector("svg");
    still.replaceWith(box);
    return { box, title: still.ariaLabel, panels: JSON.parse(data.textContent) };
  });

  function drawFigures() {
    offsets = new Map();
    wallClock = new Intl.DateTimeFormat("sv-SE", { timeZone: zone.value, dateStyle: "short", timeStyle: "short" });
    for (const { box, title, panels } of figures) {
      const across = Math.max(1, Math.min(panels.length, Math.floor(box.clientWidth / 380)));
      const width = Math.floor(box.clientWidth / across) - 1;
      box.replaceChildren();
      for (const panel of width > 0 ? panels : []) drawPanel(box, panel, width, title);
    }
  }

  function applyFilter() {
    const [role, name] = filter.value.split(/:(.*)/s);
    chosen = owners.map((owner) => !role || owner[role] === name);
    const mine = owners.filter((_, i) => chosen[i]);
    // `tags` pairs each role with the names that something has in it.
    const fits = (tags) => !role || mine.some((owner) => tags.every(([key, names]) => names.includes(owner[key])));
    const namesIn = (element) => (element.children.length ? [...element.children] : [element]).map((item) => item.textContent);
    for (const table of document.querySelectorAll("table")) {
      const heads = [...table.querySelectorAll("th[data-role]")], rows = [...table.tBodies[0].rows];
      const deciding = heads.some((head) => head.dataset.role === role) ? heads.filter((head) => head.dataset.role === role) : heads;
      for (const row of rows) row.hidden = !fits(deciding.map((head) => [head.dataset.role, namesIn(row.cells[head.cellIndex])]));
      const shown = rows.filter((row) => !row.hidden).length;
      table.createCaption().textContent = role && heads.length ? `${shown} of these ${rows.length} rows fit the filter.` : "";
    }
    for (const item of document.querySelectorAll(".owned")) {
      item.hidden = role && !item.dataset.owners.split(",").some((owner) => chosen[owner]);
    }
    [...document.querySelectorAll(".leads > :not([hidden])")].slice(MOST_LEADS).forEach((lead) => (lead.hidden = true));
    for (const fold of document.querySelectorAll("details")) {
      fold.hidden = !fold.querySelector("figure:not([hidden])");
      fold.open ||= role && role !== "mount" && !fold.hidden;
    }
    drawFigures();
  }

  // A long table keeps only some of its rows, so a link's target may be missing.
  for (const link of document.querySelectorAll("a[href^='#']")) {
    if (!document.getElementById(link.hash.slice(1))) link.removeAttribute("href");
  }
  let drawnWidth = innerWidth;
  filter.addEventListener("change", applyFilter);
  zone.addEventListener("change", drawFigures);
  addEventListener("pageshow", () => setTimeout(() => (zone.selectedIndex || filter.value) && applyFilter()));
  addEventListener("resize", () => drawnWidth !== innerWidth && drawFigures((drawnWidth = innerWidth)));
  applyFilter();
}
