import type { Route } from "../http/listener.js";
import { pageHtml } from "./html.js";

/** The page holds no data of its own, so it needs no token. */
export function pageRoute(kind: "robot" | "training"): Route {
  const html = pageHtml({ kind });
  const headers = { "content-type": "text/html; charset=utf-8" };
  return {
    method: "GET",
    path: "/",
    access: "public",
    handle: ({ response }) => void response.writeHead(200, headers).end(html),
  };
}
