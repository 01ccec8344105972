/** Walk the team server's web UI, as a developer and then as an admin. */

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Site, siteSkipReason } from "./site";

const PAY = "/api/orders/{id}/pay";

describe("the web UI", { skip: siteSkipReason() }, () => {
  const site = new Site();
  const visited = new Set<string>();
  const step = (name: string, steps: () => Promise<void>) =>
    it(name, async () => {
      await site.attempt(name.replace(/\W+/g, "-"), steps);
      assert.deepEqual(site.faults, []);
    });
  const see = async (selector: string, text: string | RegExp) => {
    await site.see(selector, text);
    visited.add(site.page.url());
  };

  before(() => site.start());
  after(() => site.stop());

  step("logs in by a pasted token, which no cookie holds", async () => {
    const token = site.tokens["backend-dev"] ?? "";
    await site.page.goto("/projects/shop");
    await site.logIn(token);
    await see("#slices tr", /Orders.*specified.*backend-dev/s);
    await see("#slices tr", /Products.*(building|verified).*platform-dev/s);
    await see(".matrix .tie", /\d/);
    assert.equal(await site.page.evaluate(() => document.cookie), "");
    assert.ok(
      (await site.page.context().cookies()).every((one) => one.httpOnly && !one.value.includes(token)),
    );
  });

  step("claims a slice with the keyboard alone, and releases it", async () => {
    await site.follow("Shipments");
    await see("h1", /Shipments\s+proposed/);
    for (const key of ["Tab", "Enter", "Tab", "Tab", "Enter"]) {
      await site.page.keyboard.press(key);
    }
    await see(".heading", /Shipments\s+claimed.*Claimed by.*backend-dev/s);
    await site.press("Release");
    await see("h1", /Shipments\s+proposed/);
  });

  step("searches the Spec, and goes from a node to its docs and back", async () => {
    await site.follow("Spec");
    await site.page.getByLabel("Search the Spec").fill("pay");
    await site.page.getByLabel("Kind").selectOption("endpoint");
    await site.press("Search");
    await see("[role=status]", "1 node found");
    await site.follow(PAY);
    await see(".fields tr", /method.*"card" \| "transfer".*0\.98/s);
    await see(".list li", /src\/routes\/orders\.ts:19.*express/s);
    await site.follow("layers/endpoints/orders.md");
    await see(".prose h3:target", PAY);
    await see(".prose p", /MUST\s+The bank repeats/);
    await site.follow("endpoint:src/routes/orders.ts:POST /api/orders");
    await site.follow("createOrder");
    await see(".steps", "Respond 422");
  });

  step("shows gaps, conflicts side by side, and who wrote one side", async () => {
    await site.follow("Gaps");
    await see(".gap", /answered.*1\.19.*VAT.*interview:finance/s);
    await site.follow("Conflicts");
    await see(".sides", /must get a 409.*expects a 200/s);
    const [left, right] = await Promise.all(
      [0, 1].map((at) => site.page.locator(".sides pre").nth(at).boundingBox()),
    );
    assert.ok(left && right && left.y === right.y && left.x + left.width < right.x);
    await site.follow("slices/orders/spec.fragment.json");
    await see(".event", /Note what the bank.*backend-dev/s);
    await site.follow("Note what the bank and support have said");
    await see(".diff .added", "The new bank expects a 200");
  });

  step("lets an admin add a member, whose token works until it is revoked", async () => {
    await site.press("Log out");
    await site.logIn(site.tokens.admin);
    await see(".project", /shop.*5 slices/s);
    await site.follow("Admin");
    await site.page.getByLabel("User name").fill("auditor");
    await site.press("Add user");
    await site.page.getByLabel("New member of shop").selectOption("auditor");
    await site.page.locator(".membership", { hasText: "shop" }).getByText("Add member").click();
    await see(".member", "auditor");
    await site.follow("New token for auditor");
    await site.page.getByLabel("Name").fill("audit");
    await site.press("Create token");
    const headers = { authorization: `Bearer ${await site.page.locator(".secret").textContent()}` };
    const status = async () => (await fetch(`${site.url}/api/projects/shop`, { headers })).status;
    assert.equal(await status(), 200);
    await site.page.getByLabel("Revoke audit…").click();
    await site.press("Revoke for good");
    await see("tr", /audit.*revoked/s);
    assert.equal(await site.page.locator(".secret").count(), 0);
    assert.equal(await status(), 401);
  });

  step("fits a phone, in the dark", async () => {
    const background = () => site.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await site.page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    await site.page.setViewportSize({ width: 360, height: 740 });
    for (const address of visited) {
      await site.page.goto(address);
      assert.equal(await site.page.evaluate(() => document.documentElement.scrollWidth), 360, address);
    }
  });
});
