local M = {}

local TIMEOUT_MS = 30000
local INSTALL = 'Run `pipx install .` in a clone of Unwind, or name the executable: see :help unwind-executable'

local function check_executable(command)
  if type(command) ~= 'table' then
    return vim.health.info('`cmd` is a function, so the executable was not checked')
  end
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(('`%s` was not found'):format(command[1]), INSTALL)
  end
  local arguments = vim.tbl_filter(function(word)
    return word ~= 'lsp' and word ~= '--stdio'
  end, command)
  local answer = vim.system(vim.list_extend(arguments, { '--version' }), { text = true }):wait(TIMEOUT_MS)
  local version = (answer.stdout or ''):match('^unwind %d%S*')
  if version then
    vim.health.ok(('%s at %s'):format(version, vim.fn.exepath(command[1])))
  else
    vim.health.error(('`%s` does not run as Unwind: %s'):format(command[1], vim.trim(answer.stderr or '')), INSTALL)
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'unwind' })
  if #clients == 0 then
    vim.health.info('No server is running. One starts when you open a source file')
  end
  for _, client in ipairs(clients) do
    local answer = client:request_sync('unwind/status', vim.empty_dict(), TIMEOUT_MS)
    if not (answer and answer.result) then
      vim.health.warn('The server did not answer', 'See ' .. vim.lsp.log.get_filename())
    end
    for _, root in ipairs(answer and answer.result or {}) do
      vim.health.ok(('%d routes in %s'):format(root.routes, vim.uri_to_fname(root.root)))
    end
  end
end

function M.check()
  vim.health.start('Unwind')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Unwind needs Neovim 0.11 or later')
  end
  local config = vim.lsp.config.unwind
  check_executable(config.cmd)
  -- 0.11.0 and 0.11.1 cannot tell.
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('unwind') then
    vim.health.warn('Unwind is not enabled', "Add vim.lsp.enable('unwind') to your init.lua")
  end
  local settings = vim.tbl_get(config, 'settings', 'unwind') or {}
  if not (settings.fillProvider or settings.fillCommand) then
    vim.health.info('No model is set here, so settings.toml or a convention fills holes: see :help unwind-settings')
  end
  check_clients()
end

return M
