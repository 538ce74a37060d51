"use strict";

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const collator = new Intl.Collator(undefined, { numeric: true });
const numberIn = (text) => parseFloat(text.replace("inf", "Infinity").replaceAll(",", ""));

function unfold(element) {
  const grid = element.closest(".grid");
  grid.classList.remove("folded");
  return grid;
}

// Empty cells go last, whichever the direction.
function sortBy(heading) {
  const body = unfold(heading).querySelector("tbody");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("n");
  const keyed = [...body.rows].map((row) => ({ row, text: row.cells[heading.cellIndex].textContent }));
  const compare = numeric ? (a, b) => numberIn(a) - numberIn(b) || 0 : collator.compare;
  keyed.sort((a, b) => !a.text - !b.text || sign * compare(a.text, b.text));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

// A row stays if it holds every word.
function filter(box) {
  const holder = unfold(box);
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = [...holder.querySelector("tbody").rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  holder.querySelector("output").textContent = words.length ? `${shown} of ${counted(rows.length, "row")} hold “${box.value}”.` : "";
}

const sasName = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : `'${name.replaceAll("'", "''")}'n`);
const forms = {
  commas: (names) => names.map((name) => (/[",\n]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join(", "),
  lines: (names) => names.join("\n"),
  python: (names) => `[${names.map((name) => JSON.stringify(name)).join(", ")}]`,
  sas: (names) => names.map(sasName).join(" "),
};

function wire(slider) {
  const [data, range, form, copy, sentence, list] = ["script", "input", "select", "button", "output", "pre"].map((tag) => slider.querySelector(tag));
  const { names, start, stops } = JSON.parse(data.textContent);
  function show() {
    const [proportion, kept] = stops[range.valueAsNumber];
    const aside = range.valueAsNumber === start ? "" : ` The rest of the report is about ${counted(stops[start][1].length, "cluster")}.`;
    sentence.textContent = `${counted(kept.length, "cluster")}, whose components keep ${(100 * proportion).toFixed(1)}% of the variance.${aside}`;
    range.ariaValueText = counted(kept.length, "cluster");
    list.textContent = forms[form.value](kept.map((place) => names[place]));
    copy.textContent = "Copy";
  }
  range.addEventListener("input", show);
  form.addEventListener("change", show);
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(list);
    try {
      await navigator.clipboard.writeText(list.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected: press Ctrl-C";
    }
  });
  show();
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
for (const box of document.querySelectorAll("input[type=search]")) box.addEventListener("input", () => filter(box));
for (const button of document.querySelectorAll(".fold button")) button.addEventListener("click", () => unfold(button));
document.querySelectorAll(".slider").forEach(wire);
