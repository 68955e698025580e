import type { Content } from "../content.js";
import { showRobot } from "./robot.js";
import { SheetView } from "./sheet.js";
import { showTraining } from "./training.js";

const content = JSON.parse(document.getElementById("content")!.textContent) as Content;
if (content.kind === "report") new SheetView().show(content.sheet);
else if (content.kind === "training") showTraining();
else showRobot();
