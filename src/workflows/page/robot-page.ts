import type { Reporter } from "../../core/reporter.js";
import type { PageOptions } from "../../monitor/page/pairing.js";
import { closingOnError, type Driving } from "../connect.js";
import { loadRobot } from "../drivers.js";

interface Options {
  readonly robot: string | object;
  readonly page?: PageOptions | undefined;
  readonly report?: Reporter | undefined;
}

/** Starts driving with the web page, if one is wanted. The page comes first, so a taken port moves nothing. */
export async function withRobotPage<Started extends Driving<unknown>>(
  { robot, page, report }: Options,
  start: () => Promise<Started>,
): Promise<Started> {
  if (!page) return start();
  const [{ ControlServer }, { announcePage }] = await Promise.all([
    import("../control/control-server.js"),
    import("../../monitor/page/pairing.js"),
  ]);
  const server = await ControlServer.open(loadRobot(robot).limits, { ...page, ui: true });
  return closingOnError(server, async () => {
    const pageUrl = announcePage(server.address, server.token, report);
    const started = await start();
    server.attach(started);
    return { ...started, pageUrl, finished: started.finished.finally(() => server.close()) };
  });
}
