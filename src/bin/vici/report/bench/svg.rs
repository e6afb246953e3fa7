//! Shapes and text in an SVG file. It knows nothing of benchmarks.

/// The card has its own background, so it can be read on any page. It follows dark mode.
const STYLE: &str = "
text { font: 12px -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.heading { font-size: 16px; font-weight: bold } .title { font-size: 13px; font-weight: bold }
.note { fill: #59636e } .end { text-anchor: end } .middle { text-anchor: middle }
.card { fill: #fff; stroke: #d1d9e0 } .grid { stroke: #e4e8ec } .axis { stroke: #818b98 }
polyline { fill: none } .series { stroke-width: 2 } .dashed { stroke-dasharray: 4 3 }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .note { fill: #9198a1 }
.card { fill: #0d1117; stroke: #3d444d } .grid { stroke: #262c36 }
}
";

pub type Point = (f64, f64);

/// A drawing, or a part of one, with the origin at its top left corner.
pub struct Svg {
    shapes: Vec<String>,
    pub height: f64,
}

impl Svg {
    pub fn new(height: f64) -> Self {
        Self { shapes: Vec::new(), height }
    }

    pub fn text(&mut self, (x, y): Point, class: &str, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        // XML has no way to write these two.
        let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        self.shapes.push(format!(r#"<text x="{x:.1}" y="{y:.1}" class="{class}">{text}</text>"#));
    }

    pub fn bar(&mut self, (x, y): Point, (width, height): Point, colour: &str) {
        let size = format!(r#"width="{width:.1}" height="{height:.1}""#);
        self.shapes.push(format!(r#"<rect x="{x:.1}" y="{y:.1}" {size} rx="2" fill="{colour}"/>"#));
    }

    pub fn dot(&mut self, (x, y): Point, colour: &str) {
        self.shapes.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"/>"#));
    }

    /// A straight line whose colour comes from its class.
    pub fn rule(&mut self, from: Point, to: Point, class: &str) {
        self.polyline(&[from, to], &format!(r#"class="{class}""#));
    }

    pub fn line(&mut self, points: &[Point], colour: &str) {
        self.polyline(points, &format!(r#"class="series" stroke="{colour}""#));
    }

    fn polyline(&mut self, points: &[Point], attributes: &str) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.shapes.push(format!(r#"<polyline points="{}" {attributes}/>"#, points.join(" ")));
    }

    pub fn embed(&mut self, (x, y): Point, part: &Self) {
        let shapes = part.shapes.join("\n");
        self.shapes.push(format!("<g transform=\"translate({x:.0} {y:.0})\">\n{shapes}\n</g>"));
    }

    /// The whole file. `title` is for screen readers, and needs no escaping.
    pub fn into_document(self, width: f64, title: &'static str) -> String {
        let shapes = self.shapes.join("\n");
        let height = self.height;
        let card = format!(r#"width="{:.0}" height="{:.0}""#, width - 1.0, height - 1.0);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\">\n\
             <title>{title}</title>\n<style>{STYLE}</style>\n\
             <rect class=\"card\" x=\"0.5\" y=\"0.5\" {card} rx=\"6\"/>\n{shapes}\n</svg>\n"
        )
    }
}
