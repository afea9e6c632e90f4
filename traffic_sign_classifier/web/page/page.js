// The batch: files are read one after another, in the order in which they came.

import { Card, make } from "./card.js";
import { ServerError, droppedFiles, upload } from "./upload.js";

const COLUMNS = "path class_id code name confidence left top right bottom start end time latitude longitude".split(" ");

const $ = (selector) => document.querySelector(selector);
const cards = [];
let maxBytes = Infinity;
let isReading = false;

async function describeModel() {
  const model = await (await fetch("model")).json();
  const name = model.name === "shipped" ? "the shipped model" : `the run ${model.name}`;
  $("#model summary").textContent = `This is ${name}. It knows ${model.classes.length} signs.`;
  const lines = model.classes.map((sign) => [sign.code, sign.name].filter(Boolean).join(" · "));
  $("#model ul").replaceChildren(...lines.map((textContent) => make("li", { textContent })));
  $("#limits").textContent = `Up to ${model.max_bytes / 2 ** 20} MB a file, and ${model.max_seconds / 60} minutes a video.`;
  maxBytes = model.max_bytes;
}

function add(files) {
  const added = files.map(({ file, name }, place) => new Card(file, name, `file-${cards.length + place}`));
  cards.push(...added);
  $("main").append(...added.map((card) => card.element));
  readAll();
  if (cards.length > added.length) added[0]?.element.scrollIntoView();
}

async function readAll() {
  if (isReading) return summarise();
  isReading = true;
  let outage = null; // once the server is gone, the rest need not wait for it too
  for (let card; (card = cards.find((each) => !each.isRead)); ) {
    card.begin();
    summarise();
    try {
      if (outage) throw outage;
      if (card.file.size > maxBytes) throw new Error("It is over the upload limit.");
      await upload(card.file, (event) => card.show(event));
    } catch (error) {
      if (error instanceof ServerError) outage = error;
      Object.assign(card, { error: `${card.name}: ${error.message}`, canRetry: Boolean(outage) });
    }
    card.end();
  }
  isReading = false;
  summarise();
}

function summarise() {
  const ended = cards.filter((card) => card.isRead);
  const failed = ended.filter((card) => card.error);
  const total = `${ended.length - failed.length} read` + (failed.length ? `, ${failed.length} failed` : "");
  $("#batch").hidden = !cards.length;
  $("#count").textContent = isReading ? `${ended.length + 1} of ${cards.length}` : total;
  $("#retry").hidden = isReading || !failed.some((card) => card.canRetry);
  $("#download").hidden = !cards.some((card) => card.signs.length);
  $("#failures").replaceChildren(
    ...failed.map((card) => {
      const item = make("li");
      item.append(make("a", { href: `#${card.element.id}`, textContent: card.error }));
      return item;
    }),
  );
}

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet runs a cell that starts like a formula.
  return `"${(/^\s*[=+\-@]/.test(value) ? "'" : "") + value.replaceAll('"', '""')}"`;
}

$("#download").onclick = () => {
  const rows = cards.flatMap((card) => card.signs).map(({ box: [left, top, right, bottom], ...sign }) =>
    COLUMNS.map((column) => cell({ ...sign, left, top, right, bottom }[column])),
  );
  const table = new Blob([[COLUMNS, ...rows].join("\n") + "\n"], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(table), download: "signs.csv" }).click();
};
$("#retry").onclick = () => {
  for (const card of cards) card.isRead &&= !card.canRetry;
  readAll();
};
$("#sample").onclick = async () => {
  try {
    const file = new File([await (await fetch("sample.jpg")).blob()], "sample.jpg");
    add([{ file, name: file.name }]);
  } catch {
    $("#batch").hidden = false;
    $("#count").textContent = "The server cannot be reached. Is it still running?";
  }
};
$("#choose").onclick = () => $("input").click();
$("input").onchange = ({ target }) => {
  add([...target.files].map((file) => ({ file, name: file.name })));
  target.value = "";
};
document.onpaste = async (event) => add(await droppedFiles(event.clipboardData));
document.ondragover = (event) => event.preventDefault();
document.ondrop = async (event) => {
  event.preventDefault();
  add(await droppedFiles(event.dataTransfer));
};
describeModel().catch(() => ($("#model summary").textContent = "The server did not say which model this is."));
