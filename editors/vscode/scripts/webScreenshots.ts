/** Take the pictures of docs/web-ui.md from the real server. */

import { join } from "node:path";
import { REPOSITORY } from "../test/editor";
import { Site } from "../test/site";

const PAY = encodeURIComponent("endpoint:src/routes/orders.ts:POST /api/orders/{id}/pay");
const PICTURES = [
  { name: "overview", page: "", height: 1150, colorScheme: "light" },
  { name: "node", page: `/node?id=${PAY}`, height: 790, colorScheme: "light" },
  { name: "gaps", page: "/gaps", height: 596, colorScheme: "light" },
  { name: "conflicts", page: "/conflicts", height: 670, colorScheme: "dark" },
] as const;

async function main(): Promise<void> {
  const site = new Site();
  try {
    await site.start(1.5);
    await site.page.goto("/");
    await site.logIn(site.tokens["tech-lead"]);
    for (const { name, page, height, colorScheme } of PICTURES) {
      await site.page.setViewportSize({ width: 1280, height });
      await site.page.emulateMedia({ colorScheme });
      await site.page.mouse.move(0, 0);
      await site.page.goto(`/projects/shop${page}`);
      await site.page.screenshot({ path: join(REPOSITORY, `docs/images/web-${name}.png`) });
    }
  } finally {
    await site.stop();
  }
}

void main();
