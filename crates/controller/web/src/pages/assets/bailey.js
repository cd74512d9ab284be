// Keeps a page up to date. The server renders and escapes everything; this only moves its elements into place.

const REFRESH_MILLISECONDS = 2000;
const TYPING_PAUSE_MILLISECONDS = 600;
/** A browser gets slow with more lines of log than this. */
const MAX_LINES = 5000;

/** @type {WeakMap<Node, string>} */
const sent = new WeakMap();
/** The forms that the reader has entered something in. */
const edited = new WeakSet();

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
const all = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * Gets HTML from the controller, and waits for it if it is away. A hidden tab asks for nothing.
 * @param {string} address
 * @returns {Promise<Document>}
 */
async function load(address) {
  for (;;) {
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const response = await fetch(address).catch(() => undefined);
    const text = await response?.text().catch(() => undefined);
    const isAway = !response || text === undefined || response.status >= 500;
    // The login has ended or the build is gone. A reload says which, but would discard what has been typed.
    const isRefused = !isAway && !response.ok;
    document.getElementById("offline")?.toggleAttribute("hidden", !isAway);
    document.getElementById("refused")?.toggleAttribute("hidden", !isRefused);
    if (response?.ok && text !== undefined) {
      return new DOMParser().parseFromString(text, "text/html");
    }
    if (isRefused && !all(document, "form[method=post]").some((form) => edited.has(form))) {
      location.reload();
      return new Promise(() => {});
    }
    await sleep(REFRESH_MILLISECONDS);
  }
}

/** Updates each `data-live` part when the server has changed it, for as long as the page can change. */
async function refresh() {
  for (const part of all(document, "[data-live]")) {
    part.childNodes.forEach(markupOf);
  }
  let address = document.body.dataset.refresh;
  while (address) {
    await sleep(REFRESH_MILLISECONDS);
    const page = await load(address);
    document.title = page.title;
    address = page.body.dataset.refresh;
    for (const fresh of all(page, "[data-live]")) {
      const part = document.getElementById(fresh.id);
      if (part) {
        keepingPlace(part, () => update(part, fresh));
      }
    }
  }
}

/**
 * What the server sent for a node, whatever the reader has done to it since. A form's token does not count.
 * @param {Node} node
 */
function markupOf(node) {
  if (!sent.has(node)) {
    const markup = node instanceof Element ? node.outerHTML : `text ${node.textContent}`;
    sent.set(node, markup.replace(/<input type="hidden" name="once"[^>]*>/g, ""));
  }
  return sent.get(node);
}

/**
 * Leaves alone each child that has not changed, such as a form that is being filled in.
 * @param {HTMLElement} part
 * @param {HTMLElement} fresh
 */
function update(part, fresh) {
  const present = new Map([...part.childNodes].map((node) => [markupOf(node), node]));
  const wanted = [...fresh.childNodes].map((node) => {
    const same = present.get(markupOf(node));
    present.delete(markupOf(node));
    return same ?? node;
  });
  const stays = new Set(wanted);
  for (const node of [...part.childNodes].filter((node) => !stays.has(node))) {
    node.remove();
  }
  let next = part.firstChild;
  for (const node of wanted) {
    if (node === next) {
      next = node.nextSibling;
    } else {
      part.insertBefore(node, next);
    }
  }
}

/**
 * Makes a change, and then gives the focus, each form's token and being open to what is the very same as before.
 * @param {HTMLElement} part
 * @param {() => void} change
 */
function keepingPlace(part, change) {
  const controls = () => all(part, "a, button, input, select, summary, textarea");
  const focused = controls().find((control) => control === document.activeElement);
  const before = new Map(tokens(part).map((token) => [purpose(token), token.value]));
  const wanted = focused && purpose(focused);
  const opened = new Set(all(part, "details[data-key][open]").map((details) => details.dataset.key));
  change();
  for (const details of all(part, "details[data-key]").filter((it) => opened.has(it.dataset.key))) {
    details.setAttribute("open", "");
  }
  for (const token of tokens(part)) {
    token.value = before.get(purpose(token)) ?? token.value;
  }
  if (focused && focused !== document.activeElement) {
    const same = controls().find((control) => control.tabIndex >= 0 && purpose(control) === wanted);
    same?.focus({ preventScroll: true });
  }
}

/**
 * Tells a control from one that looks the same, such as the Proceed of another question.
 * @param {HTMLElement} control
 */
function purpose(control) {
  const form = control.closest("form");
  const caption = control.getAttribute("href") ?? control.ariaLabel ?? control.textContent;
  return JSON.stringify([form?.action, form?.dataset.input, control.getAttribute("name"), caption]);
}

/**
 * The fields by which the server knows a form that is sent twice.
 * @param {ParentNode} parent
 */
const tokens = (parent) => /** @type {HTMLInputElement[]} */ (all(parent, "[name=once]"));

function guardForms() {
  document.addEventListener("input", (event) => {
    edited.add(/** @type {Element} */ (event.target).closest("form") ?? document.body);
  });
  // The second half of a double click may land on the next page, or on the next question.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && /** @type {Element} */ (event.target).closest("form[method=post] button")) {
      event.preventDefault();
    }
  });
  // Back can show a page from memory, whose forms may have been sent and whose login may have ended.
  window.addEventListener("pageshow", (event) => {
    if (event.persisted) {
      for (const token of tokens(document)) {
        token.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
      }
      load(location.href);
    }
  });
}

/** A log is a `.window` of `.section`s of `.line`s, with `.more` links at the ends that are not the log's. */
class Log {
  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    localise(box);
    box.addEventListener("click", (event) => this.click(event));
    if (!/[?&](from|line)=/.test(location.search)) {
      this.scrollToEnd();
    }
    box.querySelector(".chosen")?.scrollIntoView({ block: "center" });
    this.follow();
  }

  get window() {
    return /** @type {HTMLElement} */ (this.box.firstElementChild);
  }

  get isAtEnd() {
    return this.box.scrollHeight - this.box.scrollTop - this.box.clientHeight < 30;
  }

  scrollToEnd() {
    this.box.scrollTop = this.box.scrollHeight;
  }

  /** @param {string} address */
  async fetch(address) {
    return localise(/** @type {HTMLElement} */ ((await load(address)).body.firstElementChild));
  }

  async follow() {
    while (this.window.dataset.follow) {
      const fresh = await this.fetch(this.window.dataset.follow);
      const wasAtEnd = this.isAtEnd;
      const isBehind = fresh.querySelector(".later") || all(this.box, ".line").length > MAX_LINES;
      if (wasAtEnd && isBehind) {
        this.box.replaceChildren(await this.fetch(this.box.dataset.end ?? ""));
      } else if (isBehind && !fresh.querySelector(".later")) {
        // Someone is reading further up, so the lines stay until they come back down.
        await new Promise((resolve) => this.box.addEventListener("scrollend", resolve, { once: true }));
      } else {
        this.append(fresh);
      }
      if (wasAtEnd) {
        this.scrollToEnd();
      }
      await sleep(200);
    }
  }

  /** @param {HTMLElement} fresh */
  append(fresh) {
    for (const line of all(fresh, ".line")) {
      document.getElementById(line.id)?.remove();
    }
    join(this.window, fresh);
    this.window.dataset.follow = fresh.dataset.follow ?? "";
  }

  /** @param {HTMLElement} fresh */
  prepend(fresh) {
    const fromEnd = this.box.scrollHeight - this.box.scrollTop;
    join(fresh, this.window);
    this.window.append(...fresh.children);
    this.box.scrollTop = this.box.scrollHeight - fromEnd;
  }

  /** @param {MouseEvent} event */
  async click(event) {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) {
      return;
    }
    if (!link.dataset.lines) {
      event.preventDefault();
      this.box.querySelector(".chosen")?.classList.remove("chosen");
      link.parentElement?.classList.add("chosen");
      history.replaceState(null, "", link.href);
    } else if (all(this.box, ".line").length < MAX_LINES) {
      event.preventDefault();
      link.inert = true;
      const fresh = await this.fetch(link.dataset.lines);
      if (link.matches(".earlier")) {
        this.prepend(fresh);
      } else {
        this.append(fresh);
        this.follow();
      }
      this.box.focus({ preventScroll: true });
    }
  }
}

/**
 * Moves the lines of one window to the end of the one before it.
 * @param {HTMLElement} before
 * @param {HTMLElement} after
 */
function join(before, after) {
  before.querySelector(".later")?.remove();
  after.querySelector(".earlier")?.remove();
  const [last, first] = [all(before, ".section").at(-1), all(after, ".section").at(0)];
  if (last && first && last.dataset.stage === first.dataset.stage) {
    last.querySelector("summary")?.replaceChildren(...all(first, "summary > *"));
    last.append(...all(first, ".line"));
    first.remove();
  }
  before.append(...after.children);
}

/**
 * Shows a log's times in the reader's time zone.
 * @param {HTMLElement} lines
 */
function localise(lines) {
  for (const time of lines.querySelectorAll("time")) {
    time.textContent = clock.format(new Date(time.dateTime));
    time.title = time.dateTime;
  }
  return lines;
}

/**
 * Takes a link that names its line only as `#L120` to the part of the log that has it.
 * @param {HTMLElement} box
 */
function seekLine(box) {
  const line = /^#L(\d{1,15})$/.exec(location.hash)?.[1];
  if (line && new URLSearchParams(location.search).get("line") !== line) {
    const address = new URL(box.dataset.end ?? "", location.href);
    address.pathname = address.pathname.replace(/\/lines$/, "");
    address.searchParams.set("line", line);
    address.hash = location.hash;
    location.replace(address);
  }
}

/** @param {HTMLElement} button */
function offerFolding(button) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const unfolds = button.textContent !== "Fold all";
    for (const section of all(document, "details.section")) {
      section.toggleAttribute("open", unfolds);
    }
    button.textContent = unfolds ? "Fold all" : "Unfold all";
  });
}

/** @param {HTMLElement} search */
function offerShortcut(search) {
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
}

/**
 * Has lint look at a replay's edits whenever the typing pauses, and leads from a finding to its line.
 * @param {HTMLElement} element
 */
function assistEditing(element) {
  const form = /** @type {HTMLFormElement} */ (element);
  let edits = 0;
  form.addEventListener("input", async () => {
    const edit = ++edits;
    await sleep(TYPING_PAUSE_MILLISECONDS);
    const response =
      edit === edits
        ? await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => {})
        : null;
    const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
    const fresh = page.getElementById("findings");
    if (fresh && edit === edits) {
      document.getElementById("findings")?.replaceWith(fresh);
    }
  });
  form.addEventListener("click", (event) => {
    const { file, line } = /** @type {HTMLElement} */ (event.target).dataset;
    const editor = [...form.querySelectorAll("textarea")].find((textarea) => textarea.ariaLabel === file);
    if (editor) {
      const lines = editor.value.split("\n").slice(0, Number(line));
      const end = lines.join("\n").length;
      editor.closest("details")?.setAttribute("open", "");
      editor.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
      editor.focus();
    }
  });
}

/**
 * The controller never sees an address's fragment, so it cannot pass it on to a report.
 * @param {HTMLElement} frame
 */
function passFragment(frame) {
  if (location.hash) {
    /** @type {HTMLIFrameElement} */ (frame).src += location.hash;
  }
}

guardForms();
refresh();
all(document, "#log").forEach(seekLine);
addEventListener("hashchange", () => all(document, "#log").forEach(seekLine));
all(document, "#log").map((box) => new Log(box));
all(document, "#replay").forEach(assistEditing);
all(document, "#report").forEach(passFragment);
all(document, "#fold").forEach(offerFolding);
all(document, "[type=search]").forEach(offerShortcut);
