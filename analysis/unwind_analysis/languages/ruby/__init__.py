"""Ruby.

Every `a.b`, and every bare name that is no local variable, is a call. Trailing pairs are one hash, a block is
the named argument `ir.BLOCK`, and a symbol is an `EnumMember`. Classes and modules stay open, so they are not
the evaluator's classes but objects of this package, which framework models reach by Ruby's own reflection.
Such a class keeps each of its instance methods in a slot named `#name`.

A model adds a method to a class with the key `Class#name` in `Machine.library`. Its handler gets the receiver
as the first argument. `Module`, `String` and `Object` work as they do in Ruby; any other class gives the
method to its subclasses as a class method.
"""
