# frozen_string_literal: true

# Counts the calls and the lines of a project's methods, from Ruby 2.7 on.
# It hooks only the project's own files, so gems run at full speed, and Coverage is left alone.
module UnwindRecorder
  FOLDER = __dir__
  ROOT, *paths = File.read(File.join(FOLDER, "files"), encoding: "UTF-8").split("\n")
  OWN = paths.to_h { |path| [ROOT + path, path] }
  # Tests replace `File.open`, and the recorder must not meet their stubs.
  OPEN = File.method(:open)
  REAL_PATH = File.method(:realpath)
  PID = Process.method(:pid)

  @counts = {}
  @hooks = []
  @pid = PID.call

  class << self
    def start
      @hooks << TracePoint.new(:script_compiled) { |event| watch(event.instruction_sequence) unless event.eval_script }
      @hooks.last.enable
      at_exit { write(own_counts.to_a.map { |(kind, line, path), count| [kind, line, count, path] }) }
    end

    private

    def watch(code)
      path = OWN[REAL_PATH.call(code.absolute_path || code.path).dup.force_encoding("UTF-8")]
      return unless path

      rows = outline(code, path, false)
      write([["file", 0, 0, path], *rows])
      return if rows.empty?

      lines = rows.to_h { |kind, line| [[kind, line], true] }
      @hooks << TracePoint.new(:call, :line) do |event|
        kind = event.event == :call ? "call" : "line"
        count(kind, event.lineno, path) if kind == "call" || lines[[kind, event.lineno]]
      end
      @hooks.last.enable(target: code)
    rescue SystemCallError, ArgumentError
      # It is no file, or has nothing that could be traced.
      nil
    end

    def outline(code, path, is_inside)
      points = code.trace_points
      first = points.rassoc(:call)&.first
      is_inside ||= first || points.rassoc(:b_call)
      rows = is_inside ? points.select { |_, event| event == :line }.map { |line, _| ["line", line, 0, path] } : []
      rows << ["def", first, points.map(&:first).max, path] if first
      code.each_child { |child| rows.concat(outline(child, path, is_inside)) }
      rows
    end

    def count(*key)
      counts = own_counts
      return counts[key] += 1 if counts.key?(key)

      counts[key] = 0
      write([[key[0], key[1], 1, key[2]]])
    end

    # A forked process leaves what was counted before to its parent.
    def own_counts
      @counts = {} unless @pid == PID.call
      @pid = PID.call
      @counts
    end

    def write(rows)
      OPEN.call("#{FOLDER}/#{PID.call}.ruby", "ab") { |file| file.write(rows.map { |row| "#{row.join(" ")}\n" }.join) }
    rescue SystemCallError
      # The process has outlived the command, or may not write. Its own work must go on.
      nil
    end
  end
end

UnwindRecorder.start
