// <lintel-player camera="NAME"> shows a camera live, with a box around each face.
// It tries WebRTC, then MJPEG, and plays only while it can be seen.

/**
 * @typedef {{track: number, box: number[], answer?: string, name?: string, reason?: string}} Face
 * @typedef {{stamp: number, width: number, height: number, faces: Face[]}} Scene
 * @typedef {"connecting" | "webrtc" | "mjpeg" | "failed"} Mode
 */

const CONNECT_MS = 4000;
const STALL_MS = 6000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;
// Stamps count at 90 kHz. Boxes further than this from the picture are not drawn.
const SCENE_LIFE = 0.7 * 90000;
const KEPT_SCENES = 60;

/** @type {Record<string, string>} */
const WORDS = {
  too_small: "Too far away",
  cut_off: "Partly out of view",
  turned: "Turned away",
  too_dark: "Too dark",
  too_bright: "Too bright",
  blurred: "Blurred",
  obscured: "Face covered",
  too_brief: "Seen too briefly",
  uncertain: "Not sure yet",
  unknown: "Not enrolled",
  spoof: "Looks like a photo or screen",
  unusable: "No clear view",
};

/**
 * Refusals that the other kind of stream would meet too.
 * @type {Record<number, string>}
 */
const REFUSALS = {
  401: "Sign in to watch this camera.",
  403: "You may not watch this camera.",
  404: "This camera is not running.",
  409: "The camera gives no picture. Trying again…",
  503: "Too many are watching. Trying again…",
};

const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: block; background: #000; color: #fff; }
  :host([hidden]) { display: none; }
  .frame { --shape: calc(4 / 3); position: relative; width: 100%; height: 100%; aspect-ratio: var(--shape); container-type: size; overflow: hidden; }
  video, canvas { position: absolute; inset: 0; width: 100%; height: 100%; object-fit: contain; }
  :host(:not([mode="webrtc"])) video, :host(:not([mode="mjpeg"])) canvas { opacity: 0; }
  .faces { position: absolute; inset: 0; margin: auto; width: min(100cqw, 100cqh * var(--shape)); height: min(100cqh, 100cqw / var(--shape)); }
  .face { --colour: var(--lintel-pending, #fff); position: absolute; box-sizing: border-box; border: 2px solid var(--colour); border-radius: 6px; box-shadow: 0 0 0 1px #0006; }
  .face[data-answer="match"] { --colour: var(--lintel-match, #4ade80); }
  .face[data-answer="unknown"] { --colour: var(--lintel-unknown, #fbbf24); }
  .face[data-answer="spoof"] { --colour: var(--lintel-spoof, #f87171); }
  .face span { position: absolute; top: calc(100% + 6px); left: -2px; max-width: 50cqw; padding: 2px 8px; border-radius: 6px; background: #000c;
    font-size: 0.8125rem; font-weight: 600; white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
  .face.low span { top: auto; bottom: calc(100% + 6px); }
  .face.right span { left: auto; right: -2px; }
  p { position: absolute; inset: 0; display: grid; place-content: center; margin: 0; padding: 1rem; text-align: center; color: #d4d4d8; }
  span:empty, p:empty { display: none; }
`);

class Refusal extends Error {}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
async function request(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  const words = REFUSALS[response.status];
  throw words ? new Refusal(words) : new Error(`status ${response.status}`);
}

/** One try at a stream. It ends with its parent, or when it makes no progress. */
class Attempt extends AbortController {
  #timer = 0;

  /** @param {AbortSignal} parent */
  constructor(parent) {
    super();
    parent.addEventListener("abort", () => this.abort(), { signal: this.signal });
    /** @type {Promise<unknown>} */
    this.ended = new Promise((resolve) => this.signal.addEventListener("abort", resolve));
    this.signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** @param {number} ms */
  allow(ms) {
    clearTimeout(this.#timer);
    if (!this.signal.aborted) this.#timer = setTimeout(() => this.abort(), ms);
  }
}

/**
 * Splits an MJPEG stream into pictures, each with its headers.
 * @param {ReadableStream<Uint8Array>} body
 */
async function* jpegParts(body) {
  const reader = body.getReader();
  const text = new TextDecoder();
  let buffer = new Uint8Array();
  for (;;) {
    const blank = buffer.findIndex((byte, i) => byte === 10 && buffer[i - 2] === 10);
    const headers = text.decode(buffer.subarray(0, blank + 1));
    const end = blank + 1 + Number(/^Content-Length: (\d+)/m.exec(headers)?.[1]);
    if (end <= buffer.length) {
      const jpeg = new Blob([buffer.subarray(blank + 1, end)], { type: "image/jpeg" });
      buffer = buffer.subarray(end + "\r\n".length);
      yield { headers, jpeg };
      continue;
    }
    const { value } = await reader.read();
    if (!value) return;
    const joined = new Uint8Array(buffer.length + value.length);
    joined.set(buffer);
    joined.set(value, buffer.length);
    buffer = joined;
  }
}

/**
 * @param {Face} face
 * @param {Scene} scene
 */
function drawFace({ box: [x = 0, y = 0, w = 0, h = 0], answer = "", name = "", reason = "" }, { width, height }) {
  const box = document.createElement("div");
  box.className = "face";
  box.dataset.answer = answer;
  box.classList.toggle("low", y + h > 0.85 * height);
  box.classList.toggle("right", x + w / 2 > width / 2);
  box.style.left = `${(100 * x) / width}%`;
  box.style.top = `${(100 * y) / height}%`;
  box.style.width = `${(100 * w) / width}%`;
  box.style.height = `${(100 * h) / height}%`;
  const label = box.appendChild(document.createElement("span"));
  label.textContent = answer === "match" ? name : (WORDS[reason] ?? WORDS[answer] ?? "");
  return box;
}

export class LintelPlayer extends HTMLElement {
  static observedAttributes = ["camera"];

  video = document.createElement("video");
  #canvas = document.createElement("canvas");
  #frame = document.createElement("div");
  #faces = document.createElement("div");
  #status = document.createElement("p");
  #sizes = new ResizeObserver(() => this.#review());
  #onVisibility = () => this.#review();

  /** @type {{camera: string, control: AbortController} | undefined} */
  #playing;
  /** @type {Scene[]} */
  #scenes = [];
  /** @type {Scene | undefined} */
  #drawn;
  /**
   * The time of the picture on show, if the browser tells it.
   * @type {number | undefined}
   */
  #stamp;

  constructor() {
    super();
    this.video.muted = this.video.autoplay = this.video.playsInline = true;
    this.#frame.className = "frame";
    this.#faces.className = "faces";
    this.#status.setAttribute("role", "status");
    this.#frame.append(this.video, this.#canvas, this.#faces, this.#status);
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#frame);
  }

  connectedCallback() {
    this.#sizes.observe(this);
    document.addEventListener("visibilitychange", this.#onVisibility);
    if (!this.#playing) this.#setMode("connecting");
    this.#review();
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    document.removeEventListener("visibilitychange", this.#onVisibility);
    this.#review();
  }

  attributeChangedCallback() {
    this.#review();
  }

  /** Starts or stops, so that the named camera plays exactly while it can be seen. */
  #review() {
    const seen = !document.hidden && this.getClientRects().length > 0;
    const camera = (seen && this.getAttribute("camera")) || undefined;
    if (camera === this.#playing?.camera) return;
    this.#playing?.control.abort();
    this.#playing = camera ? { camera, control: new AbortController() } : undefined;
    this.#setMode("connecting");
    if (!this.#playing) return;
    for (const picture of [this.video, this.#canvas]) picture.setAttribute("aria-label", `Live view of ${camera}`);
    void this.#play(`/api/v1/cameras/${encodeURIComponent(this.#playing.camera)}`, this.#playing.control.signal);
  }

  /**
   * @param {string} base
   * @param {AbortSignal} signal
   */
  async #play(base, signal) {
    for (let pause = FIRST_RETRY_MS; !signal.aborted; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
      let trouble = "There is no picture. Trying again…";
      for (const play of [this.#playWebRTC, this.#playMJPEG]) {
        const attempt = new Attempt(signal);
        const failure = await play.call(this, base, attempt).catch((/** @type {unknown} */ error) => error);
        attempt.abort();
        if (signal.aborted) return;
        if (failure instanceof Refusal) trouble = failure.message;
        if (failure instanceof Refusal || this.#showing) break;
      }
      if (this.#showing) {
        pause = FIRST_RETRY_MS;
        this.#setMode("connecting");
      } else {
        this.#setMode("failed", trouble);
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  get #showing() {
    return ["webrtc", "mjpeg"].includes(this.getAttribute("mode") ?? "");
  }

  /**
   * @param {string} base
   * @param {Attempt} attempt
   */
  async #playWebRTC(base, attempt) {
    const { signal } = attempt;
    const peer = new RTCPeerConnection({ bundlePolicy: "max-bundle" });
    const { receiver } = peer.addTransceiver("video", { direction: "recvonly" });
    let session = "";
    const watchdog = this.#watchDecoding(receiver, attempt);
    signal.addEventListener("abort", () => {
      // A connection says goodbye by itself.
      if (session && ["new", "connecting"].includes(peer.connectionState)) {
        fetch(session, { method: "DELETE", keepalive: true }).catch(() => {});
      }
      clearInterval(watchdog);
      peer.close();
      this.video.srcObject = null;
    });

    const scenes = peer.createDataChannel("scenes", { ordered: false, maxRetransmits: 0 });
    scenes.addEventListener("message", (event) => this.#addScene(event.data), { signal });
    scenes.addEventListener("close", () => attempt.abort());
    peer.addEventListener("connectionstatechange", () => {
      if (peer.connectionState === "connected") attempt.allow(STALL_MS);
      if (peer.connectionState === "failed") attempt.abort();
    });
    this.video.addEventListener("loadeddata", () => this.#setMode("webrtc"), { signal });
    this.video.addEventListener("resize", () => this.#setShape(this.video.videoWidth, this.video.videoHeight), { signal });
    this.video.srcObject = new MediaStream([receiver.track]);
    this.#followFrames(signal);

    // Lintel learns the browser's address from its packets, so the offer waits for no candidates.
    attempt.allow(STALL_MS);
    await Promise.race([peer.setLocalDescription(), attempt.ended]);
    const headers = { "Content-Type": "application/sdp" };
    const response = await request(`${base}/whep`, { method: "POST", headers, body: peer.localDescription?.sdp ?? "", signal });
    session = response.headers.get("Location") ?? "";
    attempt.allow(CONNECT_MS);
    await Promise.race([peer.setRemoteDescription({ type: "answer", sdp: await response.text() }), attempt.ended]);
    await attempt.ended;
  }

  /**
   * Counts decoded frames, as a video that is scrolled out of sight presents none.
   * @param {RTCRtpReceiver} receiver
   * @param {Attempt} attempt
   */
  #watchDecoding(receiver, attempt) {
    let decoded = 0;
    return setInterval(async () => {
      (await receiver.getStats()).forEach((report) => {
        if (report.type === "inbound-rtp" && report.framesDecoded > decoded) {
          decoded = report.framesDecoded;
          attempt.allow(STALL_MS);
        }
      });
    }, 1000);
  }

  /** @param {AbortSignal} signal */
  #followFrames(signal) {
    this.video.requestVideoFrameCallback?.((_, { rtpTimestamp }) => {
      if (signal.aborted) return;
      this.#stamp = rtpTimestamp;
      this.#draw();
      this.#followFrames(signal);
    });
  }

  /**
   * @param {string} base
   * @param {Attempt} attempt
   */
  async #playMJPEG(base, attempt) {
    attempt.allow(STALL_MS);
    const { body } = await request(`${base}/mjpeg`, { signal: attempt.signal });
    if (!body) return;
    for await (const { headers, jpeg } of jpegParts(body)) {
      const picture = await createImageBitmap(jpeg);
      attempt.signal.throwIfAborted();
      attempt.allow(STALL_MS);
      this.#setShape(picture.width, picture.height);
      Object.assign(this.#canvas, { width: picture.width, height: picture.height });
      this.#canvas.getContext("2d")?.drawImage(picture, 0, 0);
      picture.close();
      this.#stamp = Number(/^X-Stamp: (\d+)/m.exec(headers)?.[1]);
      this.#setMode("mjpeg");
      for (const [, scene = ""] of headers.matchAll(/^X-Scene: (\S+)/gm)) this.#addScene(decodeURIComponent(scene));
      this.#draw();
    }
  }

  /** @param {string} json */
  #addScene(json) {
    this.#scenes = [...this.#scenes.slice(-KEPT_SCENES), JSON.parse(json)];
    this.#draw();
  }

  /** Draws the scene that is nearest in time to the picture on show. */
  #draw() {
    const now = this.#stamp ?? this.#scenes.at(-1)?.stamp ?? 0;
    let nearest;
    let gap = SCENE_LIFE;
    for (const scene of this.#showing ? this.#scenes : []) {
      const distance = Math.abs((scene.stamp - now) | 0); // stamps wrap at 32 bits
      if (distance <= gap) [nearest, gap] = [scene, distance];
    }
    if (nearest === this.#drawn) return;
    const scene = (this.#drawn = nearest);
    this.#faces.replaceChildren(...(scene?.faces.map((face) => drawFace(face, scene)) ?? []));
    if (scene) this.dispatchEvent(new CustomEvent("scene", { detail: scene }));
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #setShape(width, height) {
    if (height > 0) this.#frame.style.setProperty("--shape", String(width / height));
  }

  /**
   * @param {Mode} mode
   * @param {string} trouble
   */
  #setMode(mode, trouble = "") {
    const words = mode === "connecting" ? "Connecting…" : trouble;
    if (this.#status.textContent !== words) this.#status.textContent = words;
    if (mode === this.getAttribute("mode")) return;
    this.setAttribute("mode", mode);
    if (!this.#showing) [this.#scenes, this.#stamp] = [[], undefined];
    this.#draw();
    this.dispatchEvent(new Event("modechange"));
  }
}

customElements.define("lintel-player", LintelPlayer);
