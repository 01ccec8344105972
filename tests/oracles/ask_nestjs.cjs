// Start a fixture's main.ts on loopback, send it requests, and print each status and middleware trail.
const { readFileSync } = require("node:fs");
const { transformSync } = require("esbuild");
const { Logger } = require("@nestjs/common");
const { NestApplication } = require("@nestjs/core");

// Nest needs the older kind of decorators, and the fixtures have no tsconfig.json to ask for them.
require.extensions[".ts"] = (module, file) => {
  const options = { loader: "ts", format: "cjs", tsconfigRaw: { compilerOptions: { experimentalDecorators: true } } };
  module._compile(transformSync(readFileSync(file, "utf8"), options).code, file);
};
Logger.overrideLogger(["error"]);

const listen = NestApplication.prototype.listen;
NestApplication.prototype.listen = async function () {
  const server = await listen.call(this, 0, "127.0.0.1");
  const answers = [];
  for (const [method, path] of JSON.parse(process.argv[2])) {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, { method });
    // Nest answers a POST with 201.
    answers.push([response.ok ? 200 : response.status, response.headers.get("x-trail")?.split(", ") ?? []]);
  }
  console.log(JSON.stringify(answers));
  process.exit(0);
};
require(`${process.cwd()}/main.ts`);
