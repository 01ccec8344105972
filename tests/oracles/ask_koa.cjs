// Koa listens as Express does.
process.argv.splice(2, 0, `${process.cwd()}/app`);
require("./ask_express.cjs");
