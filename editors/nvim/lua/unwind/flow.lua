-- A flow in a buffer. The server words it; this lays it out, and jumps to a step's line.
local M = {}

local namespace = vim.api.nvim_create_namespace('unwind.flow')
-- There is one such buffer. `locations` are by its lines.
local shown = { buffer = -1, locations = {} }

local function write(flow)
  local lines, marks = {}, {}
  shown.locations = {}

  -- A phrase has our words and the project's text in turn.
  local function add(lead, phrase, row)
    local line = lead
    local function append(text, group)
      text = text:gsub('%c', ' ')
      if group then
        table.insert(marks, { #lines, #line, { end_col = #line + #text, hl_group = group } })
      end
      line = line .. text
    end
    for position, part in ipairs(phrase) do
      append(part, #lines == 0 and 'Title' or position % 2 == 0 and 'Identifier' or nil)
    end
    if row and row.place ~= '' then
      append('  ' .. row.place, 'Comment')
      shown.locations[#lines + 1] = row.location
    end
    table.insert(lines, line)
  end

  add('', { flow.title })
  for _, phrase in ipairs(flow.summary) do
    add('', phrase)
  end
  add('', {})
  for _, row in ipairs(flow.steps) do
    add(('%s%d. '):format(('   '):rep(row.level), row.ordinal), row.phrase, row)
  end
  if #flow.provenance > 0 then
    add('', {})
    add('', { 'Where the route comes from' })
  end
  for _, row in ipairs(flow.provenance) do
    add('   ', row.phrase, row)
  end

  vim.bo[shown.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(shown.buffer, 0, -1, false, lines)
  vim.bo[shown.buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(shown.buffer, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(shown.buffer, namespace, unpack(mark))
  end
end

local function fetch(client, start, on_flow)
  client:request('unwind/flow', start, function(failure, flow)
    if flow then
      on_flow(flow)
    else
      vim.notify('Unwind: ' .. (failure and failure.message or start.title .. ' is no longer in the code'), vim.log.levels.WARN)
    end
  end)
end

-- The code opens in the window that the flow was asked from, so that the flow stays in view.
local function jump()
  local location = shown.locations[vim.fn.line('.')]
  if not location then
    return
  end
  if vim.api.nvim_win_is_valid(shown.window) and shown.window ~= vim.api.nvim_get_current_win() then
    vim.api.nvim_set_current_win(shown.window)
  else
    vim.cmd('aboveleft vsplit')
    shown.window = vim.api.nvim_get_current_win()
  end
  vim.lsp.util.show_document(location, shown.client.offset_encoding, { focus = true })
end

local function refresh()
  local start = shown.start
  fetch(shown.client, start, function(flow)
    if start == shown.start and vim.api.nvim_buf_is_valid(shown.buffer) then
      write(flow)
    end
  end)
end

local function open_window()
  vim.cmd('botright vnew')
  shown.buffer = vim.api.nvim_get_current_buf()
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.buflisted, vim.bo.swapfile = 'nofile', 'wipe', false, false
  vim.api.nvim_buf_set_name(0, 'unwind://flow')
  vim.bo.shiftwidth = 3
  local options = { linebreak = true, breakindent = true, breakindentopt = 'shift:3', cursorline = true, number = false, foldmethod = 'indent', foldlevel = 99 }
  for name, value in pairs(options) do
    vim.wo[0][0][name] = value
  end
  vim.keymap.set('n', '<CR>', jump, { buffer = true, desc = "Go to the step's line" })
  vim.keymap.set('n', 'q', '<Cmd>bwipeout<CR>', { buffer = true, nowait = true, desc = 'Close the flow' })
  vim.api.nvim_create_autocmd('BufEnter', { buffer = 0, callback = refresh })
  vim.bo.filetype = 'unwindflow'
end

local function open(client, start)
  fetch(client, start, function(flow)
    if vim.api.nvim_get_current_buf() ~= shown.buffer then
      shown.window = vim.api.nvim_get_current_win()
    end
    shown.client, shown.start = client, start
    if not vim.api.nvim_buf_is_valid(shown.buffer) then
      open_window()
    end
    write(flow)
    vim.fn.win_gotoid(vim.fn.win_findbuf(shown.buffer)[1])
    vim.api.nvim_win_set_cursor(0, { math.min(#flow.summary + 3, vim.fn.line('$')), 0 })
  end)
end

---Show the flow of the route or the function at a place. With `title`, of the routes there only that one.
---@param client vim.lsp.Client
---@param uri string
---@param position lsp.Position
---@param title? string
function M.show_at(client, uri, position, title)
  client:request('unwind/flowsAt', { uri = uri, position = position }, function(failure, starts)
    starts = vim.tbl_filter(function(start)
      return not title or start.title == title
    end, starts or {})
    if #starts == 0 then
      return vim.notify('Unwind: ' .. (failure and failure.message or 'there is no route or function at the cursor'))
    elseif #starts == 1 then
      return open(client, starts[1])
    end
    vim.ui.select(starts, {
      prompt = "Which route's flow?",
      kind = 'unwind',
      format_item = function(start)
        return vim.trim(start.title .. '  ' .. start.service)
      end,
    }, function(start)
      return start and open(client, start)
    end)
  end)
end

return M
