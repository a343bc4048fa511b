# Rewrites Doxygen's man pages in the usual form of section 3.
#
# Doxygen gives each chapter and each class a page, and no page to a function. This writes one page
# into `folder` for each chapter, interface, structure and function. The chapters must come first in
# the input, since they say which header and chapter each class belongs to. It prints a warning for
# the missing descriptions that Doxygen does not notice.

BEGIN {
	heading["Classes"] = "INTERFACES AND STRUCTURES"
	heading["Public Member Functions"] = "METHODS"
	heading["Public Attributes"] = "FIELDS"
}

function plain(text) {
	gsub(/\\f[BIPR]|\\&/, "", text)
	return text
}

# Returns the argument of a request such as .SS "text".
function argument(line) {
	sub(/^\.[A-Z]+ +"?/, "", line)
	sub(/ *"? *$/, "", line)
	return line
}

function declared_name(declaration) {
	declaration = plain(declaration)
	sub(/^ +/, "", declaration)
	sub(/( \(|   | [{[]).*/, "", declaration)
	sub(/[^A-Za-z0-9_]+$/, "", declaration)
	sub(/.*[^A-Za-z0-9_]/, "", declaration)
	return declaration
}

# groff would take a line that starts with an apostrophe for a request.
function put(text) {
	sub(/^'/, "\\(aq", text)
	gsub(/\n'/, "\n\\(aq", text)
	print text >output
}

function begin_page(title, summary, header) {
	summary = plain(summary)
	sub(/[. ]*$/, "", summary)
	if (summary ~ /^[A-Z][a-z]*[ ,]/)
		summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
	output = folder "/" title ".3"
	put(".TH " title " 3 \"" date "\" \"libnetdirect " version "\"\n.ad l\n.nh")
	put(".SH NAME\n" title " \\- " summary)
	put(".SH SYNOPSIS\n.B #include " header)
}

function end_page(others) {
	put(".SH SEE ALSO\n" others "\\fBnetdirect\\fP(7)")
	close(output)
}

function link(title) {
	return "\\fB" title "\\fP(3), "
}

# A declaration that needs more than one line is indented from the second on.
function put_declaration(declaration) {
	sub(/ \(/, "(", declaration)
	put(".PP\n.in +4n\n.ti -4n\n" declaration ";\n.in")
}

# Doxygen sets "Parameters" and its kin as a bold line with an indented block under it. They become
# sections of the page if `as_sections` is set. Returns the block of "See also" in that case.
function put_text(owner, text, as_sections,    lines, count, i, line, block, term, others) {
	count = split(text, lines, "\n")
	for (i = 1; i <= count; i++) {
		line = lines[i]
		if (lines[i + 1] == ".RS 4") {
			block = plain(line)
			i++
			if (!as_sections)
				put(line "\n.RS 4")
			else if (block != "See also")
				put(".SH " (block ~ /^Return/ ? "RETURN VALUE" : toupper(block)))
		} else if (block != "" && line == ".RE") {
			if (!as_sections)
				put(line)
			block = ""
		} else if (as_sections && block == "See also") {
			gsub(/\(\)\\fP/, "\\fP(3)", line)
			others = others line ", "
		} else if (block ~ /^(Parameters|Return values)$/ && match(line, /^\\fI[^ ]*/)) {
			term = substr(line, 1, RLENGTH)
			line = substr(line, RLENGTH + 2)
			if (line == "")
				print "warning: " plain(term) " of " owner " has no description"
			put(".TP 4\n" term "\n.br\n" line)
		} else if (line != "" && !(block != "" && line == ".br")) {
			put(line)
		}
	}
	return others
}

function text_of(i) {
	return name[i] in details ? details[name[i]] : brief[i]
}

function put_function_page(i,    others) {
	begin_page(name[i], brief[i], header_of[page])
	put_declaration(declaration[i])
	put(".SH DESCRIPTION")
	others = put_text(name[i], text_of(i), 1)
	end_page(others link(chapter_of[page]))
}

function put_methods(    i) {
	for (i = 1; i <= members; i++) {
		put(".SS " name[i])
		put_declaration(declaration[i])
		put(".PP")
		put_text(page "::" name[i], text_of(i), 0)
	}
}

# A member with a page or a subsection of its own gets only its name and its summary here.
function put_members(    i, title, text) {
	for (i = 1; i <= members; i++) {
		if (kind[i] != kind[i - 1]) {
			title = kind[i] in heading ? heading[kind[i]] : toupper(kind[i])
			put(".SH " title)
		}
		if (kind[i] ~ /Classes|Functions/) {
			put(".TP 4\n\\fB" name[i] "\\fP" (title == "METHODS" ? "" : "(3)"))
			put(brief[i])
			continue
		}
		text = text_of(i)
		put((text == "" && bare ? ".br" : ".PP") "\n\\&" declaration[i])
		bare = text == ""
		if (!bare) {
			put(".RS 4")
			put_text(name[i], text, 0)
			put(".RE")
		}
	}
}

function finish_page(    i) {
	if (is_chapter) {
		chapter_of[page] = "netdirect-" page
		match(plain(description), /<[a-z\/]+\.h>/)
		header_of[page] = substr(plain(description), RSTART, RLENGTH)
	}
	for (i = 1; i <= members; i++) {
		if (kind[i] ~ /Functions/ && brief[i] == "")
			print "warning: " name[i] " of " page " has no description"
		if (kind[i] == "Functions")
			put_function_page(i)
		if (kind[i] == "Classes") {
			chapter_of[name[i]] = chapter_of[page]
			header_of[name[i]] = header_of[page]
		}
	}

	begin_page(is_chapter ? chapter_of[page] : page, summary, header_of[page])
	put(".SH DESCRIPTION")
	put_text(page, description, 0)
	if (base != "")
		put(".PP\nIt also has the methods of \\fB" base "\\fP(3).")
	if (kind[1] == "Public Member Functions" && chapter_of[page] != "netdirect-com")
		put(".PP\n\\fB" chapter_of[page] "\\fP(3) has the rules and the statuses that all " \
		    "methods share, and says how C calls them.")
	put_members()
	if (kind[1] == "Public Member Functions")
		put_methods()
	end_page(is_chapter ? "" : (base == "" ? "" : link(base)) link(chapter_of[page]))
}

FNR == 1 {
	if (NR > 1)
		finish_page()
	page = FILENAME
	gsub(/.*\/|\.3$/, "", page)
	section = summary = description = base = ""
	members = is_chapter = bare = 0
	split("", kind)
	split("", details)
}

# Newer versions of groff warn of the typewriter font, which a terminal does not have.
{
	gsub(/\\f(C|\[CR\])/, "\\fI")
	sub(/ +$/, "")
}

/^\.SH / {
	section = argument($0)
	next
}

section == "NAME" && /\\- / {
	is_chapter = /^ /
	summary = substr($0, index($0, "\\- ") + 3)
}

section == "SYNOPSIS" {
	if (/^Inherits /) {
		base = declared_name($0)
	} else if (/^\.SS /) {
		list = argument($0)
	} else if (/^\.RI / && previous == ".ti -1c") {
		kind[++members] = list
		declaration[members] = argument($0)
		name[members] = declared_name(declaration[members])
		brief[members] = ""
	} else if (/^\.RI /) {
		brief[members] = argument($0)
	}
	previous = $0
}

section == "Detailed Description" && (description != "" || !/^(\.PP)?$/) {
	description = description ($0 == "" ? ".PP" : $0) "\n"
}

section ~ /Documentation$/ {
	if (/^\.SS /)
		member = declared_name(argument($0))
	else if (member in details || !/^(\.PP)?$/)
		details[member] = details[member] $0 "\n"
}

END {
	finish_page()
}
