import type { AddressInfo } from "node:net";
import { createApp } from "./app.js";
import { PORT } from "./config.js";
import { createTables } from "./db/client.js";

await createTables();
const server = createApp().listen(PORT, "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
