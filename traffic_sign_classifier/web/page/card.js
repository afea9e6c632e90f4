// One file on the page: its picture or video, and its signs.
// Names reach the page through textContent alone, so they stay text.

const clone = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

export class Card {
  constructor(file, name, id) {
    Object.assign(this, { file, name, element: clone("card"), signs: [], isRead: false });
    this.element.id = id;
    this.find("h2").textContent = name;
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  begin() {
    Object.assign(this, { signs: [], error: null, canRetry: false, video: null });
    this.element.classList.remove("failed");
    this.find(".frame").replaceChildren();
    this.find("ol").replaceChildren();
    this.find(".state").textContent = "Reading…";
  }

  show(event) {
    if (event.size) this.fit(event.size);
    if (event.preview) this.find(".frame").append(make("img", { src: event.preview, alt: this.name }));
    if (event.sign) this.add(event.sign, event.picture);
    if (event.error) this.error = event.error;
    if ("done" in event) {
      Object.assign(this.find("progress"), { value: event.done, hidden: false });
      this.video ??= this.addVideo();
    }
  }

  end() {
    const count = this.signs.length;
    const found = count === 1 ? "1 sign" : count ? `${count} signs` : "No sign found";
    const names = this.signs.map((sign) => sign.name).join(", ");
    this.isRead = true;
    this.element.classList.toggle("failed", Boolean(this.error));
    this.find(".state").textContent = this.error ?? found;
    this.find("progress").hidden = true;
    this.find(".frame img")?.setAttribute("alt", `${this.name}: ${names || found}`);
  }

  fit(size) {
    const [width, height] = (this.size = size);
    this.find(".frame").style.maxWidth = `max(2rem, min(${(80 * width) / height}vh, ${Math.max(width, 320)}px))`;
  }

  addVideo() {
    const video = make("video", { src: URL.createObjectURL(this.file), controls: true, muted: true });
    video.setAttribute("aria-label", this.name);
    video.onerror = () => video.replaceWith("This browser cannot play the video, but its signs are listed.");
    video.ontimeupdate = () => {
      for (const box of this.element.querySelectorAll(".box")) {
        box.hidden = Math.abs(video.currentTime - box.dataset.time) > 0.02;
      }
    };
    this.find(".frame").append(video);
    return video;
  }

  add(sign, picture) {
    const number = this.signs.push({ ...sign, path: this.name });
    const [item, box] = [clone("sign"), this.addBox(sign, number)];
    const facts = [sign.code, `${(100 * sign.confidence).toFixed(0)}%`];
    if (this.video) facts.push(`${clock(sign.start)} to ${clock(sign.end)}`);
    item.classList.toggle("unnamed", sign.class_id === null);
    item.querySelector(".number").textContent = number;
    item.querySelector(".name").textContent = sign.name;
    item.querySelector(".facts").textContent = facts.filter(Boolean).join(" · ");
    Object.assign(item.querySelector("img"), { src: picture, alt: `Sign ${number}, enlarged` });
    item.querySelector("button").onclick = () => {
      for (const each of this.element.querySelectorAll(".box")) each.classList.toggle("chosen", each === box);
      this.video?.pause();
      if (this.video) this.video.currentTime = sign.time + 0.002; // within that frame, not before it
      this.find(".stage").scrollIntoView({ block: "nearest" });
    };
    this.find("ol").append(item);
  }

  addBox(sign, number) {
    const [[left, top, right, bottom], [width, height]] = [sign.box, this.size];
    const edges = [top / height, 1 - right / width, 1 - bottom / height, left / width];
    const box = make("div", { className: "box", hidden: Boolean(this.video), ariaHidden: "true" });
    box.classList.toggle("unnamed", sign.class_id === null);
    box.classList.toggle("at-right", right > 0.9 * width);
    box.style.inset = edges.map((share) => `${100 * share}%`).join(" ");
    box.dataset.time = sign.time;
    if (right - left < 0.8 * width) box.append(make("span", { textContent: number }));
    this.find(".frame").append(box);
    return box;
  }
}
