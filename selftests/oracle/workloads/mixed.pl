# SPDX-License-Identifier: GPL-2.0
use strict;
my $total = 0;
for my $round (1 .. 3 * $ARGV[0]) {
	my %seen;
	$seen{sprintf "%x-%.2f", $_ * 7919 % 503, sqrt}++ for 1 .. 300;
	my $text = join " ", sort { $b cmp $a } keys %seen;
	$total += $text =~ s/(\d+)\.(\d+)/$2 + $1/ge;
	$total += length pack "N*", map { length } split /-/, $text;
	eval { die { round => $round } } for 1 .. 20;
}
print "$total\n";
