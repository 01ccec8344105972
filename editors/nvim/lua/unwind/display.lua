-- Neovim shows neither hints nor lenses unless it is told to, and has no notion of holes.
local M = {}

local namespace = vim.api.nvim_create_namespace('unwind.holes')
-- From 0.12 on, Neovim keeps lenses up to date by itself.
local has_live_lenses = vim.lsp.codelens.enable ~= nil

---@param client vim.lsp.Client
local function is_on(client, setting)
  return vim.tbl_get(client.settings or {}, 'unwind', setting) ~= false
end

local function tint_holes(client, buffer)
  local tick = vim.b[buffer].changedtick
  client:request('unwind/holesIn', { uri = vim.uri_from_bufnr(buffer) }, function(_, holes)
    if not vim.api.nvim_buf_is_loaded(buffer) or vim.b[buffer].changedtick ~= tick then
      return
    end
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    for _, hole in ipairs(is_on(client, 'holeTint') and holes or {}) do
      vim.api.nvim_buf_set_extmark(buffer, namespace, hole.range.start.line, 0, {
        end_row = hole.range['end'].line + 1,
        hl_group = hole.filled and 'UnwindFilledHole' or 'UnwindUnfilledHole',
        hl_eol = true,
        priority = vim.hl.priorities.syntax - 1,
        strict = false,
      })
    end
  end, buffer)
end

local function refresh_buffer(client, buffer)
  tint_holes(client, buffer)
  if not has_live_lenses and is_on(client, 'codeLens') then
    vim.lsp.codelens.refresh({ bufnr = buffer })
  elseif not has_live_lenses then
    vim.lsp.codelens.clear(client.id, buffer)
  end
end

---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  vim.api.nvim_set_hl(0, 'UnwindUnfilledHole', { link = 'ColorColumn', default = true })
  vim.api.nvim_set_hl(0, 'UnwindFilledHole', { link = 'CursorLine', default = true })
  if is_on(client, 'inlayHints') then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
  if has_live_lenses and is_on(client, 'codeLens') then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  local group = vim.api.nvim_create_augroup('unwind.' .. buffer, {})
  vim.api.nvim_create_autocmd('BufWinEnter', {
    group = group,
    buffer = buffer,
    callback = function()
      refresh_buffer(client, buffer)
    end,
  })
  vim.api.nvim_create_autocmd('LspDetach', {
    group = group,
    buffer = buffer,
    callback = function(event)
      if event.data.client_id == client.id then
        vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
        vim.api.nvim_del_augroup_by_id(group)
      end
    end,
  })
  refresh_buffer(client, buffer)
end

---Follow an analysis in the buffers that are on screen. The others catch up when they are shown.
---@param client_id integer
function M.refresh(client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    if #vim.fn.win_findbuf(buffer) > 0 then
      refresh_buffer(client, buffer)
    end
  end
end

---Neovim 0.12 keeps the spent timer of a buffer's last edit, takes it for a pending request, and never refreshes again.
function M.refresh_lenses(...)
  local is_there, capabilities = pcall(require, 'vim.lsp._capability')
  for _, provider in pairs(is_there and vim.tbl_get(capabilities, 'all', 'codelens', 'active') or {}) do
    if provider.timer and provider.timer:is_closing() then
      provider.timer = nil
    end
  end
  local usual = vim.lsp.handlers['workspace/codeLens/refresh']
  return usual and usual(...) or vim.NIL
end

return M
