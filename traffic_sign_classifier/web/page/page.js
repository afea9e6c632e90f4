// Names reach the page through textContent alone, so they stay text.

async function ask(file) {
  const body = new FormData();
  body.append("file", file);
  const response = await fetch("predict?preview=true", { method: "POST", body });
  if (response.status === 413) throw new Error("This file is over the upload limit.");
  if (![200, 422].includes(response.status)) throw new Error(response.statusText);
  const [result] = await response.json();
  if (result.error) throw new Error(result.error);
  return result;
}

function show(card, result) {
  const [width, height] = result.size;
  card.classList.toggle("unsure", result.class_id === null);
  card.querySelector("h2").textContent = result.name;
  card.querySelector(".frame").style.width = `${100 * Math.min(1, width / height)}%`;
  Object.assign(card.querySelector("img"), { src: result.preview, hidden: false });
  if (result.box) {
    const [left, top, right, bottom] = result.box;
    const edges = [top / height, 1 - right / width, 1 - bottom / height, left / width];
    const box = card.querySelector(".box");
    box.style.inset = edges.map((share) => `${100 * share}%`).join(" ");
    box.hidden = false;
  }
  for (const guess of result.top) {
    const row = card.querySelector("table").insertRow();
    const bar = Object.assign(document.createElement("progress"), { value: guess.probability });
    row.insertCell().textContent = guess.name;
    row.insertCell().append(bar);
    row.insertCell().textContent = `${(100 * guess.probability).toFixed(1)}%`;
  }
}

async function read(files) {
  for (const file of [...files]) {
    const card = document.querySelector("#card").content.firstElementChild.cloneNode(true);
    card.querySelector(".file").textContent = file.name;
    document.querySelector("main").prepend(card);
    try {
      show(card, await ask(file));
    } catch (error) {
      card.classList.add("failed");
      card.querySelector("h2").textContent = error.message;
    }
  }
}

document.querySelector("input").addEventListener("change", ({ target }) => {
  read(target.files);
  target.value = "";
});
document.addEventListener("paste", (event) => read(event.clipboardData.files));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  read(event.dataTransfer.files);
});
