export const API_PREFIX = "/api";
export const PORT = Number(process.env.PORT ?? 3000);
