package caption

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	digits      = regexp.MustCompile(`\d+s?`)
	century     = regexp.MustCompile(`(?i)\b(\d\d?)(?:st|nd|rd|th)[ -]century`)
	shortDate   = regexp.MustCompile(`^(\d\d?|\pL{3,9})[./ -]+(\d\d?|\pL{3,9})[./, '-]+(\d\d)(?:$|[ T])`)
	monthYear   = regexp.MustCompile(`^\pL{3,9}[ '-]+([3-9]\d)$`)
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// A camera whose clock was never set gives the start of Unix time, which west of Greenwich is the evening before.
	unsetClock = regexp.MustCompile(`(?i)^(?:taken on )?(?:1970[-:/.]?01[-:/.]?01|0?1[-/.]0?1[-/.]1970|` +
		`0?1 jan(?:uary)? 1970|jan(?:uary)? 0?1,? 1970|1969[-:/]12[-:/]31[ T][12]\d:)`)
)

// LatestYear is the last year that a date field allows, however it is spelt; ok is false where it names none.
func LatestYear(field string) (year int, ok bool) {
	text := oneLine(PlainText(field))
	if lower := strings.ToLower(text); strings.HasPrefix(lower, "after ") || strings.HasPrefix(lower, "since ") {
		return 0, false
	}
	if unsetClock.MatchString(text) {
		return 0, false
	}
	if year := numericYear(text); year != 0 {
		return year, true
	}
	for _, number := range digits.FindAllString(text, -1) {
		year = max(year, spelledYear(number))
	}
	if match := century.FindStringSubmatch(text); year == 0 && match != nil {
		year = 100 * atoi(match[1])
	}
	if year == 0 {
		year = twoDigitYear(text)
	}
	return year, year != 0
}

// numericYear reads the day numbers of spreadsheets, and Unix times in seconds or milliseconds.
func numericYear(text string) int {
	if !plainNumber.MatchString(text) {
		return 0
	}
	whole, _, _ := strings.Cut(text, ".")
	switch number := atoi(whole); len(strings.TrimPrefix(whole, "-")) {
	case 5:
		return time.Date(1899, 12, 30+number, 0, 0, 0, 0, time.UTC).Year()
	case 9, 10:
		return time.Unix(int64(number), 0).UTC().Year()
	case 11, 12, 13:
		return time.UnixMilli(int64(number)).UTC().Year()
	default:
		return 0
	}
}

// spelledYear reads "1977", "1980s" and "19770523".
func spelledYear(number string) int {
	number, decade := strings.CutSuffix(number, "s")
	if len(number) != 4 && len(number) != 8 && len(number) != 14 {
		return 0
	}
	year := atoi(number[:4])
	switch {
	case year < 1000 || year > 2099:
		return 0
	case decade:
		return year + 9
	default:
		return year
	}
}

// twoDigitYear needs no guess at the order of day, month and year: only a year can be over 31, and if none is, the
// date is in this century whichever it is.
func twoDigitYear(text string) int {
	match := shortDate.FindStringSubmatch(text)
	if match == nil {
		match = monthYear.FindStringSubmatch(text)
	}
	if match == nil {
		return 0
	}
	year := atoi(match[len(match)-1])
	if first := atoi(match[1]); first > 31 {
		year = first
	}
	if year > 31 {
		return 1900 + year
	}
	return 2000 + year
}

// atoi is zero for what is not a number.
func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}
