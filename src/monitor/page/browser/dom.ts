import type { Figure } from "../content.js";

/** Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Writing the same text again would drop a selection, and make a screen reader repeat it. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** The top of every page: a title, and a row of figures. */
export class Heading {
  readonly #title = element("h1");
  readonly #subtitle = element("p", "subtitle");
  readonly badge = element("span", "badge");
  readonly header = element("header", "", element("div", "", this.#title, this.#subtitle), this.badge);
  readonly figures = element("dl", "figures");

  show(title: string, subtitle: string, figures: readonly Figure[]): void {
    document.title = `${title} – Reins`;
    setText(this.#title, title);
    setText(this.#subtitle, subtitle);
    this.figures.replaceChildren(
      ...figures.map(([label, value]) => element("div", "", element("dt", "", label), element("dd", "", value))),
    );
  }

  showState(state: string, tone: "good" | "bad" | "plain"): void {
    setText(this.badge, state);
    this.badge.dataset.tone = tone;
  }
}
