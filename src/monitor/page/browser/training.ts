import type { Sheet } from "../content.js";
import { follow } from "./link.js";
import { SheetView } from "./sheet.js";

const badges = {
  live: ["Training", "good"],
  lost: ["Link lost", "bad"],
  refused: ["Not paired: open the printed link", "bad"],
  ended: ["Ended", "plain"],
} as const;

export function showTraining(): void {
  const view = new SheetView();
  follow("pulse", { sheet: (sheet: Sheet) => view.show(sheet) }, (state) => {
    const [text, tone] = badges[state];
    view.heading.showState(text, tone);
  });
}
