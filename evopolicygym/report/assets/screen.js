// The Environment's own drawing of a step, from the frames that _film.py wrote.

const DECODED_PICTURES = 64;

class Screen {
  /** A frame is [step, text], or [step, whole picture, patch or null, x, y]. */
  constructor({ frames, images, width, height }) {
    Object.assign(this, { frames, images, decoded: new Map() });
    this.canvas = h("canvas", { width, height, role: "img", class: Math.max(width, height) < 200 && "blocky" });
    const texts = frames.filter(([, text]) => typeof text === "string").map(([, text]) => text.split("\n"));
    const columns = texts.flat().reduce((most, line) => Math.max(most, line.length), 1);
    const lines = texts.reduce((most, each) => Math.max(most, each.length), 1);
    this.isWide = columns > 50;
    this.text = h("pre.drawn.scroll", { style: { "--columns": columns, "--lines": Math.min(lines, 14) } });
    this.caption = h("figcaption");
    this.node = h("figure.screen", {}, this.canvas, this.text, this.caption);
  }

  async show(step) {
    const frame = this.frames[Math.max(lastUpTo(this.frames, step), 0)];
    const [drawnAt, whole, patch, x, y] = frame;
    const isText = typeof whole === "string";
    put(this.caption, drawnAt !== step ? `Picture of step ${number(drawnAt)}` : "");
    [this.canvas.hidden, this.text.hidden] = [isText, !isText];
    this.wanted = frame;
    if (isText) return void put(this.text, whole);
    const [under, over] = await Promise.all([this.image(whole), patch !== null && this.image(patch)]);
    if (this.wanted !== frame) return;
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.drawImage(under, 0, 0);
    if (over) pen.drawImage(over, x, y);
    this.canvas.setAttribute("aria-label", `The Environment at step ${drawnAt}`);
  }

  image(index) {
    if (!this.decoded.has(index)) {
      if (this.decoded.size >= DECODED_PICTURES) this.decoded.clear();
      const image = h("img", { src: this.images[index] });
      this.decoded.set(index, image.decode().then(() => image));
    }
    return this.decoded.get(index);
  }
}
